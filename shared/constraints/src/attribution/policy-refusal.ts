/** A Kyverno policy's part in a denial, by Reeve or by Kyverno itself. */
export interface PolicyRefusal {
  by: 'policy';
  /** Those that the webhook serves. The message does not say which of them the policy is. */
  kinds: readonly string[];
  name: string;
  /** Absent for a CEL policy. */
  rule?: string;
  reason: string;
}

const CLASSIC = ['ClusterPolicy', 'Policy'];
const CEL_KINDS: Record<string, string> = { v: 'ValidatingPolicy', m: 'MutatingPolicy', iv: 'ImageValidatingPolicy' };

const CLASSIC_WEBHOOK = /^(validate|mutate)\.[^.]+\.svc/;
const CEL_WEBHOOK = /^(n?)(v|m|iv)pol\./;
const LISTING = /was blocked due to the following policies\s*/;

function unquoted(scalar: string): string {
  const [, quote, inner = scalar] = /^(['"])(.*)\1$/s.exec(scalar) ?? [];
  if (quote === "'") return inner.replaceAll("''", "'");
  return quote === '"' ? inner.replace(/\\(["\\])/g, '$1') : inner;
}

/** YAML of policies, their rules and messages. It is read by its lines, since it may be cut short or indented. */
function listed(listing: string): PolicyRefusal[] {
  const entries: { name: string; lines: string[] }[] = [];
  let name = '';
  let ruleDepth: number | undefined;
  // Where the line ends were lost, only the first policy and rule can be told from their messages.
  for (const line of listing.replace(/^([^\s:]+:) +(?=\S)/, '$1\n  ').split('\n')) {
    const depth = line.search(/\S/);
    if (depth < 0) continue;
    if (name !== '') ruleDepth ??= depth;
    if (ruleDepth === undefined || depth < ruleDepth) name = unquoted(line.trim().replace(/:$/, ''));
    else if (depth === ruleDepth) entries.push({ name, lines: [line.trim()] });
    else entries.at(-1)?.lines.push(line.trim());
  }
  return entries.map(({ name, lines }) => {
    const [, rule = '', message = ''] =
      /^('[^']*'|"[^"]*"|.*?):(?: [|>][-+]?)?(?: |$)(.*)/s.exec(lines.join(' ')) ?? [];
    return { by: 'policy', kinds: CLASSIC, name, rule: unquoted(rule), reason: unquoted(message) };
  });
}

/** Each match of `opening` begins one policy's part, and has its name and perhaps its rule's. */
function parts(message: string, opening: RegExp, kinds: readonly string[]): PolicyRefusal[] {
  const matches = [...message.matchAll(opening)];
  return matches.map(({ 0: words, 1: name = '', 2: rule, index }, place) => {
    const reason = message.slice(index + words.length, matches[place + 1]?.index);
    return { by: 'policy', kinds, name, rule, reason };
  });
}

/** The policies that a denial by the webhook of this name blames. None if it is not one of Reeve's or Kyverno's. */
export function policiesIn(webhook: string, message: string): PolicyRefusal[] {
  const [, namespaced, family = ''] = CEL_WEBHOOK.exec(webhook) ?? [];
  const kind = CEL_KINDS[family];
  if (kind) {
    const opening = /(?:^|; |Errors: \[| )Policy ([a-z0-9][-a-z0-9.]*)(?: failed| error)?: /g;
    return parts(message, opening, [namespaced ? `Namespaced${kind}` : kind]);
  }
  if (!CLASSIC_WEBHOOK.test(webhook)) return [];
  const heading = LISTING.exec(message);
  if (heading) return listed(message.slice(heading.index + heading[0].length));
  return parts(message, /(?:^|; )mutation policy (\S+) error: failed to apply policy \S+ rules \[([^:]+): /g, CLASSIC);
}
