import { z } from "zod";

/** What holds one file, or the link, back from the bad flags. */
export const pinSchema = z
  .object({
    kind: z.literal("link").optional().describe("The pin is on every link line, and has no file"),
    file: z.string().min(1).optional().describe("A source, relative to the folder in which optbisect runs"),
    flags: z.string().describe("These go after the release's own flags"),
    cure: z.boolean().optional().describe("The flags are a cure, and the file keeps the release's level"),
    goodSide: z.boolean().optional().describe("No added flags will do: it takes the good side's whole command"),
  })
  .refine(
    ({ kind, file }) => (kind === "link") === (file === undefined),
    'must have either a "file" or the kind "link"',
  );

export type Pin = z.infer<typeof pinSchema>;

export const pinName = ({ file }: Pin): string => file ?? "the link line";
