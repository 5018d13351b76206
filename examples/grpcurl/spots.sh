#!/bin/sh
# Sends a few invented photos and reads the spots. grpcurl learns the API from the server, by reflection.
# BYWAY_SERVER, BYWAY_TOKEN and BYWAY_TLS_CA say where.
set -eu

call() {
  method="byway.v1.$1"
  if [ -n "${BYWAY_TLS_CA:-}" ]; then set -- -cacert "$BYWAY_TLS_CA"; else set -- -plaintext; fi
  # grpcurl expands the token itself, which keeps it out of the list of processes.
  BYWAY_TOKEN="${BYWAY_TOKEN:-}" grpcurl "$@" -expand-headers -H 'authorization: Bearer ${BYWAY_TOKEN}' \
    -d @ "${BYWAY_SERVER:-127.0.0.1:7400}" "$method"
}

echo '{"city": {"name": "Dresden"}}' | call IngestService/AddCity
call IngestService/SendPhotos < "$(dirname "$0")/../photos.json"
echo '{"city": "Dresden", "sort": "obscurity", "wait": {"token": "latest", "settled": true}}' |
  call SpotService/ListSpots
