import { closeSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { messageOf, Outage } from "../model/errors.js";
import { requireRoom } from "../store/disk-room.js";

/** A log keeps this much of the start of the output, and as much of its end. */
const LOG_PART_BYTES = 256 * 1024;
/** A `--fail-match` may span this much of two chunks. */
const MATCH_OVERLAP = 4096;
export const MOST_COMPARED_MEGABYTES = 64;

export interface Captured {
  /** Absent when it was not asked for, or grew past the limit. */
  stdout?: Buffer;
  matched: boolean;
  /** The end of both streams. */
  tail: string;
}

/** Takes in a run's output, however much, in bounded memory and disk. */
export class Capture {
  private readonly log: number;
  private logged = 0;
  private tail = Buffer.alloc(0);
  private total = 0;
  private readonly kept: Buffer[] = [];
  private keptBytes = 0;
  private matched = false;
  private writeError?: unknown;
  private readonly streams = {
    stdout: { decoder: new StringDecoder(), recent: "" },
    stderr: { decoder: new StringDecoder(), recent: "" },
  };

  constructor(
    private readonly path: string,
    heading: string,
    private readonly keepsStdout: boolean,
    private readonly pattern?: RegExp,
  ) {
    this.log = openSync(path, "w");
    this.write(Buffer.from(heading));
  }

  /** Returns false once there is too much to compare, or the log cannot be written. It runs in a stream's handler. */
  add(chunk: Buffer, name: "stdout" | "stderr"): boolean {
    this.total += chunk.length;
    if (this.logged < LOG_PART_BYTES) this.logged += this.write(chunk);
    if (this.writeError) return false;
    this.tail = Buffer.concat([this.tail, chunk]).subarray(-LOG_PART_BYTES);
    if (this.pattern && !this.matched) {
      const stream = this.streams[name];
      const text = stream.recent + stream.decoder.write(chunk);
      this.matched = this.pattern.test(text);
      stream.recent = text.slice(-MATCH_OVERLAP);
    }
    if (!this.keepsStdout || name !== "stdout") return true;
    this.keptBytes += chunk.length;
    if (!this.overflowed) this.kept.push(chunk);
    return !this.overflowed;
  }

  close(): Captured {
    const unlogged = this.total - this.logged;
    if (unlogged > this.tail.length) this.write(Buffer.from(`\n[${unlogged - this.tail.length} bytes left out]\n`));
    if (unlogged > 0) this.write(this.tail.subarray(-unlogged));
    closeSync(this.log);
    if (this.writeError) {
      requireRoom(dirname(this.path), messageOf(this.writeError));
      throw new Outage(
        `${this.path} cannot be written: ${messageOf(this.writeError)}`,
        "Name another place with --work-dir.",
      );
    }
    const stdout = this.keepsStdout && !this.overflowed ? Buffer.concat(this.kept) : undefined;
    return { stdout, matched: this.matched, tail: this.tail.subarray(-MATCH_OVERLAP).toString() };
  }

  private write(bytes: Buffer): number {
    try {
      writeFileSync(this.log, bytes);
    } catch (error) {
      this.writeError ??= error;
    }
    return bytes.length;
  }

  private get overflowed(): boolean {
    return this.keptBytes > MOST_COMPARED_MEGABYTES * 2 ** 20;
  }
}
