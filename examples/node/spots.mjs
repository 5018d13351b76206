// Sends a few invented photos and reads the spots, with nothing of Byway but its protos.
// BYWAY_SERVER, BYWAY_TOKEN and BYWAY_TLS_CA say where.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const { BYWAY_SERVER = "localhost:7400", BYWAY_TOKEN = "", BYWAY_TLS_CA } = process.env;
const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

const protos = loadSync(["byway/v1/ingest.proto", "byway/v1/spot.proto"], {
  includeDirs: [path("../../proto")],
  keepCase: true,
  defaults: true,
});
const { IngestService, SpotService } = grpc.loadPackageDefinition(protos).byway.v1;
const credentials = BYWAY_TLS_CA
  ? grpc.credentials.createSsl(readFileSync(BYWAY_TLS_CA))
  : grpc.credentials.createInsecure();
const ingest = new IngestService(BYWAY_SERVER, credentials);
const spot = new SpotService(BYWAY_SERVER, credentials);
const metadata = new grpc.Metadata();
metadata.set("authorization", `Bearer ${BYWAY_TOKEN}`);

const call = (service, method, request) =>
  promisify(service[method]).call(service, request, metadata, { deadline: Date.now() + 120_000 });

await call(ingest, "AddCity", { city: { name: "Dresden" } });
const { receipt } = await call(ingest, "SendPhotos", JSON.parse(readFileSync(path("../photos.json"))));
console.log(`accepted ${receipt.accepted}`);

// The receipt's token makes the answer include these photos.
const wait = { token: receipt.token, settled: true };
const { spots } = await call(spot, "ListSpots", { city: "Dresden", sort: "obscurity", wait });
for (const { name, obscurity, people } of spots) {
  console.log(`${name}: obscurity ${obscurity.toFixed(2)}, ${people} people`);
}
