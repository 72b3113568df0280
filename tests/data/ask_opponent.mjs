// Reads {position, random} a line, and answers with the example module's observation and mask, and with a file its move.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { loadOpponent, mask, observation } from "../../examples/opponent/opponent.js";

const file = process.argv[2];
const ort = file && createRequire(new URL("../../examples/opponent/", import.meta.url))("onnxruntime-web");
if (ort) ort.env.wasm.numThreads = 1;
const choose = file && (await loadOpponent(ort, readFileSync(file)));

for (const line of readFileSync(0, "utf8").trim().split("\n")) {
  const { position, random } = JSON.parse(line);
  try {
    console.log(JSON.stringify({ observation: observation(position), mask: mask(position), move: choose && (await choose(position, random)) }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }));
  }
}
