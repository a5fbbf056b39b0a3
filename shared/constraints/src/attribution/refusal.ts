import { policiesIn, type PolicyRefusal } from './policy-refusal.ts';

/** Who refused a request, as far as the refusal's text says. `reason` is the part of the text that is theirs. */
export type Refusal = { reason: string } & (
  | { by: 'quota'; name: string }
  | { by: 'limitRange'; bound: 'min' | 'max' | 'maxLimitRequestRatio'; resource: string; type: string; limit: string }
  | { by: 'podSecurity' }
  | { by: 'admissionPolicy'; name: string; binding?: string }
  | { by: 'webhook'; name: string }
  | { by: 'gatekeeper'; name: string }
  | PolicyRefusal
);

/** Takes the text from where its opening words begin. */
type Reader = (match: RegExpExecArray, text: string) => Refusal[];

const MAX_TEXT_LENGTH = 65_536;
const BOUNDS = { minimum: 'min', maximum: 'max' } as const;
const QUANTITY = String.raw`(\d+(?:\.\d+)?[a-zA-Z]*(?:[+-]?\d+)?)`;
const RESOURCE = String.raw`([\w./-]{1,320})`;
const LIMIT_RANGE = new RegExp(
  String.raw`(minimum|maximum) ${RESOURCE} usage per (\w+) is ${QUANTITY}|(?<![\w./-])${RESOURCE} max limit to request ratio per (\w+) is ${QUANTITY}`,
  'g',
);

/** LimitRanger lists every bound that is broken, and never the LimitRange's name. */
const readLimitRange: Reader = (_, text) => {
  const matches = [...text.matchAll(LIMIT_RANGE)];
  return matches.map((match, index) => {
    const [, side, resource = match[5] ?? '', type = match[6] ?? '', limit = match[7] ?? ''] = match;
    const bound = side === 'minimum' || side === 'maximum' ? BOUNDS[side] : 'maxLimitRequestRatio';
    const reason = text.slice(match.index, matches[index + 1]?.index).replace(/[,\]]\s*$/, '');
    return { by: 'limitRange', bound, resource, type, limit, reason };
  });
};

/** Gatekeeper gives a line to each violation. Its early releases put `denied by` before the constraint's name. */
function constraintsIn(message: string): Refusal[] {
  const lines = message.matchAll(/^[ \t]*\[(?:denied by )?([a-z0-9][-a-z0-9.]*)\] (.*)/gm);
  return [...lines].map(([, name = '', reason = '']) => ({ by: 'gatekeeper', name, reason }));
}

const readWebhook: Reader = ([opening, name = ''], text) => {
  const message = text.slice(opening.length).replace(/^: /, '');
  const named = name.endsWith('.gatekeeper.sh') ? constraintsIn(message) : policiesIn(name, message);
  return named.length > 0 ? named : [{ by: 'webhook', name, reason: text }];
};

const READERS: [RegExp, Reader][] = [
  [
    /(?:exceeded|failed|status unknown for) quota: ([a-z0-9][-a-z0-9.]*)[,:]/,
    ([, name = ''], reason) => [{ by: 'quota', name, reason }],
  ],
  [new RegExp(LIMIT_RANGE.source), readLimitRange],
  [/violates PodSecurity "/, (_, reason) => [{ by: 'podSecurity', reason }]],
  [
    /ValidatingAdmissionPolicy '([^'\s]+)'(?: with binding '([^'\s]+)')? denied request: /,
    ([opening, name = '', binding], text) => [
      { by: 'admissionPolicy', name, binding, reason: text.slice(opening.length) },
    ],
  ],
  [/admission webhook "([^"\s]+)" denied the request/, readWebhook],
  [/failed calling webhook "([^"\s]+)"/, ([, name = ''], reason) => [{ by: 'webhook', name, reason }]],
];

/** A refusal that is copied from a log line or from JSON has its quotes and line ends escaped. */
function unescaped(text: string): string {
  if (!/(webhook|PodSecurity) \\"/.test(text)) return text;
  return text.replace(/\\(["\\n])/g, (_, character: string) => (character === 'n' ? '\n' : character));
}

/**
 * Reads the API server's refusal of a request, wherever it stands in the text. The API server stops at the first
 * admission plugin that refuses, so the first opening words decide: any later ones are part of somebody's message.
 */
export function readRefusal(given: string): Refusal[] {
  const text = unescaped(given.slice(0, MAX_TEXT_LENGTH));
  let first: { match: RegExpExecArray; read: Reader } | undefined;
  for (const [opening, read] of READERS) {
    const match = opening.exec(text);
    if (match && match.index < (first?.match.index ?? Infinity)) first = { match, read };
  }
  return first?.read(first.match, text.slice(first.match.index).trimEnd()) ?? [];
}
