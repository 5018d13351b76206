// The health check, for mongosh. On a blank server, each run also takes the next steps of the set-up.
const admin = db.getSiblingDB("admin");
const hello = admin.hello();
if (!hello.setName) {
  admin.runCommand({ replSetInitiate: { _id: "rs0", members: [{ _id: 0, host: "127.0.0.1:27017" }] } });
}
if (!hello.isWritablePrimary) quit(1);
try {
  admin.auth("admin", process.env.MONGODB_ADMIN_PASSWORD);
} catch {
  // MongoDB lets loopback create the first account, and no other. This one is for backups.
  admin.createUser({ user: "admin", pwd: process.env.MONGODB_ADMIN_PASSWORD, roles: ["root"] });
  admin.auth("admin", process.env.MONGODB_ADMIN_PASSWORD);
}
if (!admin.getUser("byway")) {
  admin.createUser({ user: "byway", pwd: process.env.MONGODB_PASSWORD, roles: [{ role: "readWrite", db: "byway" }] });
}
