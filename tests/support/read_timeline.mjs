// Reads a timeline as a viewer does, and prints its events as CSV, by track and in time order.
// It fails if spans of one track overlap, or an end of an arrow lies in no span.
//
// usage: node read_timeline.mjs FILE
import assert from "node:assert";
import fs from "node:fs";

// As Perfetto does it, which can lose a nanosecond.
const toNanoseconds = (microseconds = 0) => Math.trunc(microseconds * 1000);
const quoted = (text) => `"${JSON.stringify(text).slice(1, -1).replace(/"/g, "\"\"")}"`;

const tracks = new Map();
const processes = new Map();
for (const event of JSON.parse(fs.readFileSync(process.argv[2], "utf8")).traceEvents) {
  if (event.name === "process_name" && event.ph === "M") {
    processes.set(event.pid, event.args.name);
    continue;
  }
  const key = `${event.pid}/${event.tid}`;
  tracks.set(key, tracks.get(key) || { pid: event.pid, events: [] });
  if (event.ph === "M") {
    tracks.get(key).name = event.args.name;
  } else {
    tracks.get(key).events.push(event);
  }
}

const arrows = new Map();
const lines = ["process,track,phase,name,from_us,length_us,detail"];
for (const { pid, name: track, events } of tracks.values()) {
  let end = 0;
  events.sort((a, b) => a.ts - b.ts || (b.ph === "X") - (a.ph === "X"));
  for (const { ph, ts, dur, name, id, args = {} } of events) {
    if (ph === "X") {
      assert(toNanoseconds(ts) >= end, `spans of ${track} overlap at ${ts}`);
      end = toNanoseconds(ts) + toNanoseconds(dur);
    } else if (ph === "s" || ph === "f") {
      assert(toNanoseconds(ts) <= end, `an arrow of ${track} is loose at ${ts}`);
      arrows.set(id, (arrows.get(id) || 0) + (ph === "s" ? 1 : -1));
    }
    lines.push([quoted(processes.get(pid)), quoted(track), ph, quoted(name), Math.round(ts),
      Math.round(dur || 0), quoted(Object.values(args).join(" "))].join());
  }
}
assert([...arrows.values()].every((balance) => !balance), "an arrow lacks an end");
console.log(lines.join("\n"));
