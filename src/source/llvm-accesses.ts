// Puts the access probe's hooks into flang's IR. flang tags each access with the variable that it goes through.

import type { AccessSite, AccessSites, Base } from "./access-site.js";
import { accessOf, Metadata } from "./llvm-checks.js";

const DECLARATIONS = `declare void @__tsan_func_entry(ptr)
declare void @__tsan_func_exit()
declare void @__tsan_read_range(ptr, i64)
declare void @__tsan_write_range(ptr, i64)`;

function baseOf(tag: string | undefined): Base | undefined {
  const [, kind, symbol] = /"(dummy arg|global|direct) data\/(.*?)"/.exec(tag ?? "") ?? [];
  if (!symbol) return undefined;
  const name = /E([^A-Z]+)$/.exec(symbol)?.[1] ?? symbol.replace(/_$/, "");
  return { name, kind: kind === "dummy arg" ? "restricted" : "global" };
}

export function withAccessHooks(ir: string): { text: string; sites: AccessSites } {
  const metadata = new Metadata(ir);
  const sites = new Map<string, AccessSite[]>();
  const text = ir.replace(
    /^(define .*?@"?([^"(]+)"?\(.*\))([^()\n]*\{)\n([^]*?)^\}/gm,
    (_, head: string, symbol: string, rest: string, body: string) => {
      const own: AccessSite[] = [];
      sites.set(symbol, own);
      const hooked = body.replace(/^ {2}\S.*/gm, (instruction) => {
        if (instruction.startsWith("  ret ")) return `  call void @__tsan_func_exit()\n${instruction}`;
        const access = accessOf(instruction);
        const base = baseOf(metadata.after("\\{", metadata.after("!tbaa", instruction)));
        if (!access || !base) return instruction;
        const hook = `${access.writes ? "write" : "read"}_range`;
        own.push({ hook, base, at: metadata.positionOf(instruction) });
        const size = `ptrtoint (ptr getelementptr (${access.type}, ptr null, i32 1) to i64)`;
        return `  call void @__tsan_${hook}(${access.pointer}, i64 ${size})\n${instruction}`;
      });
      const entry = `  %optbisect.caller = call ptr @llvm.returnaddress(i32 0)\n  call void @__tsan_func_entry(ptr %optbisect.caller)\n`;
      return `${head} "frame-pointer"="all"${rest}\n${hooked.replace(/^(\S+:.*\n)?/, `$&${entry}`)}}`;
    },
  );
  const intrinsic = ir.includes("@llvm.returnaddress(") ? "" : "declare ptr @llvm.returnaddress(i32)\n";
  return { text: `${text}\n${DECLARATIONS}\n${intrinsic}`, sites: (symbol) => sites.get(symbol) };
}
