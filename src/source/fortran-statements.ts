// Turns Fortran source, fixed or free form, into statements.

export interface SourceForm {
  fixed: boolean;
  /** Fixed form ignores what lies past this column. */
  columns: number;
}

export interface Statement {
  /** Lower case, without label, comments or the contents of strings. Runs of blanks are one blank. */
  text: string;
  label?: number;
  /** Counted from 1. */
  firstLine: number;
  lastLine: number;
}

/** One source line without its form's decoration. */
interface Piece {
  code: string;
  continues: boolean;
}

export function formOf(file: string, flags: readonly string[] = []): SourceForm {
  const form = { fixed: /\.(f|for|ftn|fpp|f77)$/i.test(file), columns: 72 };
  for (const flag of flags) {
    const columns = /^-ffixed-line-length[-=](\w+)$/.exec(flag)?.[1];
    if (columns !== undefined) form.columns = Number(columns) || Infinity;
    else if (/^-(ffixed-form|fixed|Mfixed)$/.test(flag)) form.fixed = true;
    else if (/^-(ffree-form|free|Mfree|Mfreeform)$/.test(flag)) form.fixed = false;
    else if (/^-(extend[-_]source|132|Mextend)$/.test(flag)) form.columns = 132;
  }
  return form;
}

/** Lines under the OpenMP sentinel `!$` count as code, since one side may compile them. */
export function fortranStatements(source: string, form: SourceForm): Statement[] {
  const reader = new StatementReader(form.fixed);
  let inDirective = false;
  for (const [index, line] of source
    .replace(/^(\ufeff|\xef\xbb\xbf)/, "")
    .split(/\r?\n/)
    .entries()) {
    if (inDirective || (/^\s*#/.test(line) && !(form.fixed && line.startsWith("     #")))) {
      inDirective = line.endsWith("\\");
      continue;
    }
    const piece = form.fixed ? fixedPiece(line, form.columns) : freePiece(line, reader.awaitsMore);
    if (piece) reader.add(piece, index + 1);
  }
  return reader.finish();
}

function fixedPiece(raw: string, columns: number): Piece | undefined {
  const line = raw.replace(/^[c*!]\$(?=[ \d]{3}|\t)/i, "  ");
  if (/^[cd*!]/i.test(line)) return undefined;
  // A tab stands for the label field; a digit right after it marks a continuation.
  const tabbed = /^([ \d]{0,5})\t([1-9]?)(.*)$/.exec(line);
  const [label = "", mark = "", body = ""] = tabbed?.slice(1) ?? [line.slice(0, 5), line.slice(5, 6), line.slice(6)];
  const code = body.slice(0, columns - 6);
  if (label.includes("!")) return undefined;
  if (!/^[ 0]?$/.test(mark)) return { code, continues: true };
  return /^\s*(!|$)/.test(label + code)
    ? undefined
    : { code: `${label.replaceAll(" ", "")} ${code}`, continues: false };
}

function freePiece(raw: string, continues: boolean): Piece | undefined {
  const line = raw.replace(/^\s*!\$(?=[\s&])/, "");
  if (/^\s*(!|$)/.test(line)) return undefined;
  return { code: continues ? line.replace(/^\s*&/, "") : line, continues };
}

class StatementReader {
  /** The last free-form line ended in `&`. */
  awaitsMore = false;
  private readonly statements: Statement[] = [];
  private text = "";
  private quote: string | undefined;
  private hollerithLeft = 0;
  private firstLine = 0;
  private lastLine = 0;

  constructor(private readonly fixed: boolean) {}

  add({ code, continues }: Piece, line: number): void {
    if (!continues) this.endStatement();
    this.awaitsMore = false;
    for (let at = 0; at < code.length; at++) {
      const character = code.charAt(at);
      if (character === "&" && !this.fixed && (this.quote ? /^\s*$/ : /^\s*(!|$)/).test(code.slice(at + 1))) {
        this.awaitsMore = true;
        break;
      }
      if (this.hollerithLeft > 0) this.hollerithLeft--;
      else if (this.quote) this.quote = character === this.quote ? undefined : this.quote;
      else if (character === "!") break;
      else if (character === ";") this.endStatement();
      else this.addCode(character, line);
    }
    if (this.text !== "") this.lastLine = line;
  }

  finish(): Statement[] {
    this.endStatement();
    return this.statements;
  }

  private addCode(character: string, line: number): void {
    if (/\s/.test(character)) {
      if (this.text !== "" && !this.text.endsWith(" ")) this.text += " ";
      return;
    }
    if (this.text === "") this.firstLine = line;
    this.lastLine = line;
    // A Hollerith constant such as 4HDON'T may hold any character.
    const hollerith = this.fixed && /h/i.test(character) && /[(,/=] ?(\d+)$/.exec(this.text.slice(-8));
    if (hollerith) this.hollerithLeft = Number(hollerith[1]);
    if (character === "'" || character === '"') this.quote = character;
    this.text += this.quote ? "''" : character.toLowerCase();
  }

  private endStatement(): void {
    const [, label, text] = /^(?:(\d+) ?)?(.*)$/s.exec(this.text.trim()) ?? [];
    if (text) {
      const { firstLine, lastLine } = this;
      this.statements.push({ text, firstLine, lastLine, ...(label && { label: Number(label) }) });
    }
    this.text = "";
    this.quote = undefined;
    this.hollerithLeft = 0;
  }
}
