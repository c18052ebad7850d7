#!/usr/bin/env bash
# Run one job: job.sh PYTHON STAGE [--input PATH]... [--output-name PATH]... <<< FINGERPRINT
python=$1
shift
fingerprint=$(cat)

run() {
  "$python" -P -m "${SLICEWISE_JOB_MODULE:-slicewise.workflow.job}" "$@" <<< "$fingerprint"
}

run "$@" && exit
status=$?
# A killed process cannot record its own failure, so a second one does.
if ((status > 128)); then
  run "$@" --killed-by $((status - 128))
else
  exit $status
fi
