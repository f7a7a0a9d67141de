// Making a call that changes something.

import { Refusal, backOff, call, mayPass } from "./api.js";
import { isConnected, outdateAll } from "./live.js";

/** @import { Commands } from "./protocol.js" */

const TRIES = 4;
const UNKNOWN = "The server did not answer, so this may or may not have been done. The page will show which.";

/** What a person is told when the redactor has changed their words. */
export const REDACTED = " Something in it looked like a secret, and was taken out.";

/**
 * Makes a call that is safe to repeat, until it is answered. One that is refused as out of date shows
 * that the screen is too, so everything is read again.
 * @template {keyof Commands} Name
 * @param {Name} command @param {Commands[Name]["arguments"]} args @returns {Promise<Commands[Name]["reply"]>}
 */
export async function act(command, args) {
  for (let tries = 1; ; tries++) {
    try {
      const reply = await call(command, args);
      if (!isConnected.value) outdateAll();
      return reply;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const isUnanswered = mayPass(error) && error.code !== "rate_limited";
      if (isUnanswered && tries < TRIES) {
        await backOff(tries - 1);
        continue;
      }
      if (isUnanswered || ["conflict", "not_found", "forbidden"].includes(error.code)) outdateAll();
      throw isUnanswered ? new Error(UNKNOWN) : error;
    }
  }
}
