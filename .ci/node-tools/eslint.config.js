import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/vendor/", "**/dist/", "**/out/"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  // The type checker knows the browser's globals, and finds any name that is not defined.
  { files: ["relay-server/room/*.js"], rules: { "no-undef": "off" } },
];
