# A scripted agent. It runs in the job's worktree, and RELAY_JOB names a file that has the job.
set -eu
key=$(sed -n 's/^  "key": "\(.*\)",$/\1/p' "$RELAY_JOB")
sleep 1

case $key in
  prices)
    printf 'tea 3\ncake 4\n' >prices.txt
    ;;
  hours | phone)
    if grep -q '"kind": "conflict"' "$RELAY_JOB"; then
      # Both jobs wrote the sign. Keep both lines.
      kept=$(grep -v '^[<=>|]' sign.txt)
      echo "$kept" >sign.txt
    elif [ "$key" = hours ]; then
      echo 'Open 9 to 5' >>sign.txt
    else
      echo 'Call 555-0100' >>sign.txt
    fi
    ;;
  total)
    # Its first try has a bug, which the check finds.
    if grep -q '"kind": "check_failed"' "$RELAY_JOB"; then sign=+; else sign=-; fi
    echo "awk '{ sum $sign= \$2 } END { print sum }' prices.txt" >total.sh
    ;;
  receipt)
    echo 'cat sign.txt prices.txt && sh total.sh' >receipt.sh
    ;;
esac
echo "Did $key."
