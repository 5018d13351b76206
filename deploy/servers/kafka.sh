# Starts the broker directly: the image's own entry point needs a writable root.
set -eu
config="$(dirname "$0")/kafka.properties"
export CLASSPATH='/opt/kafka/libs/*'
java kafka.tools.StorageTool format --ignore-formatted --cluster-id Ynl3YXktdHJpYWwta2Fmaw --config "$config"
exec java -Xmx512m -Dlog4j2.level=WARN kafka.Kafka "$config"
