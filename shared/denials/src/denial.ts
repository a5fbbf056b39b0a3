import * as z from 'zod';

export const FORMAT = 1;

const causeSchema = z.object({
  policy: z.object({ kind: z.string(), namespace: z.string().optional(), name: z.string(), uid: z.string() }),
  /** As the denial's message has it, so perhaps with `autogen-` before it. Empty for a CEL policy. */
  rule: z.string(),
  /** For a rule that autogen made, the one that the policy's author wrote. */
  madeFrom: z.string().optional(),
  status: z.enum(['fail', 'error']),
  /** Holds no Secret's value. It may name what the policy looked up. */
  message: z.string(),
});

export const denialSchema = z.object({
  /** Milliseconds since the epoch. */
  at: z.number(),
  operation: z.string(),
  /** An object that was to get its name from `generateName` may have none yet. */
  subject: z.object({
    apiVersion: z.string(),
    kind: z.string(),
    namespace: z.string().optional(),
    name: z.string(),
    generateName: z.string().optional(),
  }),
  /** The object's controller, such as a Pod's ReplicaSet. */
  owner: z
    .object({ apiVersion: z.string(), kind: z.string(), name: z.string(), uid: z.string().optional() })
    .optional(),
  /** Who asked. */
  user: z.string(),
  causes: z.array(causeSchema),
});

/** One rule's part in a denial. */
export type DenialCause = z.infer<typeof causeSchema>;
/** A request that Reeve's admission refused. */
export type Denial = z.infer<typeof denialSchema>;

/** The same for the attempts of one person or controller at one thing, although each Pod gets another name. */
export function repeatKey({ subject, owner, operation, user, causes }: Denial): string {
  const rules = causes.map(({ policy, rule }) => `${policy.uid}/${rule}`).join();
  return `${subject.kind} ${subject.namespace} ${owner?.uid ?? subject.generateName ?? subject.name} ${operation} ${user} ${rules}`;
}

export function encodeDenials(denials: readonly Denial[]): string {
  return JSON.stringify({ format: FORMAT, denials });
}

export function decodeDenials(text: string): Denial[] {
  const value: unknown = JSON.parse(text);
  const { format } = z.object({ format: z.int() }).parse(value);
  if (format > FORMAT) throw new Error(`it has format ${format}, and this release reads format ${FORMAT}`);
  return z.object({ denials: z.array(denialSchema) }).parse(value).denials;
}
