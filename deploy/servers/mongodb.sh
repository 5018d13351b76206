# A replica set with passwords needs a key file, even when its one member has nobody to show it to.
set -eu
umask 077
head -c 48 /dev/urandom | base64 > /tmp/replica.key
exec mongod --dbpath /data/db --bind_ip 0.0.0.0 --port 27017 --nounixsocket --quiet \
  --replSet rs0 --keyFile /tmp/replica.key --wiredTigerCacheSizeGB 0.5 --oplogSize 990
