# A service with two workers follows the lag of both. The second trigger is the first but for its group.
- {op: move, from: /spec/triggers/1/metadata/consumerGroup, path: /spec/secondGroup}
- {op: remove, path: /spec/triggers/1}
- {op: copy, from: /spec/triggers/0, path: /spec/triggers/-}
- {op: move, from: /spec/secondGroup, path: /spec/triggers/1/metadata/consumerGroup}
