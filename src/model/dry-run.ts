/** What a search would do. */
export interface DryRun {
  version: 1;
  sides: { good: string; bad: string };
  units: { file: string; object: string; suspect: boolean }[];
  /** Both command lines of one unit. */
  example: { file: string; good: string; bad: string };
  links: string[];
  test: string;
  /** For one culprit, if every suspect differs. */
  expectedRuns: number;
  notes: string[];
}
