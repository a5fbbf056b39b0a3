import { chargeLength } from '../cost.ts';
import { CelError } from '../errors.ts';
import { fn, method, type Overload } from '../overload.ts';
import type { Pattern } from '../regex/pattern.ts';
import type { Int } from '../values/numbers.ts';
import { Optional } from '../values/optional.ts';

/** Kubernetes' searches. */
export const FINDING: readonly Overload[] = [
  method('string.find(regex): string', (text: string, pattern: Pattern) => findAll(text, pattern, 1)[0] ?? ''),
  method('string.findAll(regex): list<string>', findAll),
  method('string.findAll(regex, int): list<string>', findAll),
];

/** cel-go's `regex` namespace. */
export const REGEX: readonly Overload[] = [
  fn('regex.extract(string, regex): optional<string>', (text: string, pattern: Pattern) =>
    Optional.of(extract(text, pattern, 1)[0]),
  ),
  fn('regex.extractAll(string, regex): list<string>', (text: string, pattern: Pattern) => extract(text, pattern, -1)),
  fn('regex.replace(string, regex, string): string', replace),
  fn('regex.replace(string, regex, string, int): string', replace),
];

function findAll(text: string, pattern: Pattern, limit: Int = -1): string[] {
  return Array.from(pattern.matches(text, Number(limit)), (match) => match.group(0) ?? '');
}

/** What the one group matched, unless that is nothing. Without a group, the whole matches. */
function extract(text: string, pattern: Pattern, limit: number): string[] {
  if (pattern.groupCount === 0) return findAll(text, pattern, limit);
  if (pattern.groupCount > 1) throw new CelError('regular expression has more than one capturing group');
  return Array.from(pattern.matches(text, limit), (match) => match.group(1) ?? '').filter((group) => group !== '');
}

function replace(text: string, pattern: Pattern, replacement: string, limit: Int = -1): string {
  let result = '';
  let end = 0;
  for (const match of pattern.matches(text, Number(limit))) {
    chargeLength(replacement.length);
    const expanded = replacement.replace(/\\(.?)/gs, (_, escaped: string) => {
      if (escaped === '\\') return escaped;
      const group = match.group(groupNumber(escaped, pattern)) ?? '';
      chargeLength(group.length);
      return group;
    });
    result += text.slice(end, match.start()) + expanded;
    end = match.end();
  }
  return result + text.slice(end);
}

function groupNumber(digit: string, { groupCount }: Pattern): number {
  if (!/\d/.test(digit)) throw new CelError('invalid replacement string: \\ must be followed by a digit or \\');
  if (Number(digit) <= groupCount) return Number(digit);
  throw new CelError(`replacement string references group ${digit} but regex has only ${groupCount} group(s)`);
}
