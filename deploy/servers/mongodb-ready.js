// The health check, for mongosh. On a blank server, each run also takes one step of the set-up.
const admin = db.getSiblingDB("admin");
const hello = admin.hello();
if (!hello.setName) {
  admin.runCommand({ replSetInitiate: { _id: "rs0", members: [{ _id: 0, host: "127.0.0.1:27017" }] } });
}
if (!hello.isWritablePrimary) quit(1);
try {
  admin.auth("byway", process.env.MONGODB_PASSWORD);
} catch {
  // MongoDB lets loopback create the first account, and no other.
  const roles = [{ role: "readWrite", db: "byway" }, { role: "dbAdmin", db: "byway" }];
  admin.createUser({ user: "byway", pwd: process.env.MONGODB_PASSWORD, roles });
}
