// Finds and kills everything that a command started, even a daemon that left its session and cleared its environment.
//
// Each supervised command gets a number of its own as its soft limit on file locks. Linux has ignored that limit
// since 2.4, every descendant inherits it, and /proc shows it.
import { randomInt } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";

const OWNER = String(randomInt(10_000_000, 100_000_000));
let marksGiven = 0;

export function newMark(): string {
  return OWNER + String(++marksGiven).padStart(8, "0");
}

/** The command under a mark of its own, so that the watchdog finds it. */
export const withMark = (command: readonly string[]): string[] => [
  "prlimit",
  `--locks=${newMark()}:`,
  "--",
  ...command,
];

export function kill(target: number, signal: NodeJS.Signals = "SIGKILL"): boolean {
  try {
    return process.kill(target, signal);
  } catch {
    return false;
  }
}

function isRunningWith(mark: string, pid: string): boolean {
  try {
    return (
      readFileSync(`/proc/${pid}/limits`, "latin1").includes(` ${mark} `) &&
      !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, "latin1"))
    );
  } catch {
    return false;
  }
}

export function marked(mark: string): number[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name) && isRunningWith(mark, name))
    .map(Number);
}

/** Repeats, since a process may fork while it is being killed. One stuck in the kernel is given up after 5 s. */
export async function killMarked(mark: string): Promise<void> {
  for (let tries = 0; tries < 500; tries++) {
    if (marked(mark).filter((pid) => kill(pid)).length === 0) return;
    await sleep(10);
  }
}

const WATCHDOG = `read -r word; [ "$word" = done ] && exit
for round in 1 2 3 4 5; do
  pids=$(grep -lE "^Max file locks +$1[0-9]{8} " /proc/[0-9]*/limits | cut -d/ -f3)
  [ -n "$pids" ] || break
  kill -9 $pids
done`;

/** Runs `work` beside a shell that kills what is left if this process itself is killed. */
export async function withWatchdog<T>(work: () => Promise<T>): Promise<T> {
  const watchdog = execa("sh", ["-c", WATCHDOG, "optbisect-watchdog", OWNER], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    reject: false,
  });
  try {
    return await work();
  } finally {
    watchdog.stdin.end("done\n");
    await watchdog;
  }
}
