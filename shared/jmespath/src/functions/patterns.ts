import { ownValue } from '@reeve/json';
import { compileWildcard } from '@reeve/wildcard';
import { RE2JS, RE2JSException, type Matcher } from 're2js';
import { JmespathLimitError, functionError } from '../errors.ts';
import { checkStringLength, type Evaluation } from '../evaluation.ts';
import { MAX_REGEX_LENGTH } from '../limits.ts';
import { scalarText } from './conversions.ts';
import { compiled, oneOf } from './parameters.ts';
import { define, type Builtin, type Builtins } from './signature.ts';

/** Text to copy, or the number of a group whose match is copied. */
type TemplatePart = string | number;

const SUBJECT = oneOf('string', 'number');
const WILDCARD = compiled((pattern) => ({ matches: compileWildcard(pattern), size: pattern.length }));
const GROUP_REFERENCE = /\$(?:(\$)|\{([\p{L}\p{Nd}_]+)\}|([\p{L}\p{Nd}_]+))/gu;
const GROUP_NUMBER = /^(?:0|[1-9]\d*)$/;
const UNBOUNDED_REPETITION = /[*+]|,\}/;
const STEPS_PER_MATCH = 20;

/** Matching is priced at text times pattern, its worst case, and discounted since that case is rare. */
const MATCHING_DISCOUNT = 2;

export const PATTERN_FUNCTIONS: Builtins = {
  pattern_match: define([WILDCARD, SUBJECT], ([{ matches, size }, subject], evaluation) =>
    matches(paidText(subject, size, evaluation)),
  ),
  regex_match: define(
    [compiled((pattern) => compileRegex('regex_match', pattern)), SUBJECT],
    ([regex, subject], evaluation) => regex.test(paidText(subject, regex.programSize(), evaluation)),
  ),
  regex_replace_all: replacing('regex_replace_all', parseTemplate),
  regex_replace_all_literal: replacing('regex_replace_all_literal', (replacement) => [replacement]),
};

export function compileRegex(functionName: string, pattern: string): RE2JS {
  if (pattern.length > MAX_REGEX_LENGTH) {
    throw new JmespathLimitError(`a regular expression exceeds the limit of ${MAX_REGEX_LENGTH} characters`);
  }
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    // What follows the reason is a quotation from the pattern.
    throw error instanceof RE2JSException ? functionError(functionName, error.message.replace(/: `.*/s, '')) : error;
  }
}

function paidText(subject: string | number, patternSize: number, evaluation: Evaluation): string {
  const text = scalarText(subject);
  chargeSearch(text.length, patternSize, evaluation);
  return text;
}

function chargeSearch(textLength: number, patternSize: number, evaluation: Evaluation): void {
  evaluation.charge(patternSize);
  evaluation.chargeCharacters((textLength * patternSize) / MATCHING_DISCOUNT);
}

function replacing(name: string, toTemplate: (replacement: string, regex: RE2JS) => TemplatePart[]): Builtin {
  const pattern = compiled((text) => compileRegex(name, text));
  return define([pattern, SUBJECT, SUBJECT], ([regex, subject, replacement], evaluation) => {
    const text = paidText(subject, regex.programSize(), evaluation);
    return replaceMatches(text, regex.matcher(text), toTemplate(scalarText(replacement), regex), evaluation);
  });
}

function replaceMatches(text: string, matcher: Matcher, template: TemplatePart[], evaluation: Evaluation): string {
  // One search is linear, but with `a*b|a` each of them reads to the end of the text before it settles on one `a`.
  const mayReadToEnd = UNBOUNDED_REPETITION.test(matcher.pattern().pattern());
  let result = '';
  let previousEnd: number | undefined;
  while (matcher.find()) {
    evaluation.charge(STEPS_PER_MATCH + template.length);
    chargeSearch(mayReadToEnd ? text.length - matcher.end() : 0, matcher.programSize(), evaluation);
    // Go does not count an empty match that touches the match before it.
    if (matcher.end() === previousEnd) continue;
    result += text.slice(previousEnd, matcher.start());
    for (const part of template) {
      result += typeof part === 'string' ? part : (matcher.group(part) ?? '');
      checkStringLength(result.length);
    }
    previousEnd = matcher.end();
  }
  return result + text.slice(previousEnd);
}

/** Go's `$1`, `${1}`, `$name` and `$$`. A name runs as far as it can, so `$1x` is the group `1x`: unknown, and empty. */
function parseTemplate(replacement: string, regex: RE2JS): TemplatePart[] {
  const parts: TemplatePart[] = [];
  let position = 0;
  for (const match of replacement.matchAll(GROUP_REFERENCE)) {
    const [reference, dollar = '', braced, bare = ''] = match;
    const name = braced ?? bare;
    const group = GROUP_NUMBER.test(name) ? Number(name) : ownValue(regex.namedGroups(), name);
    parts.push(replacement.slice(position, match.index) + dollar);
    if (group !== undefined && group <= regex.groupCount()) parts.push(group);
    position = match.index + reference.length;
  }
  return [...parts, replacement.slice(position)];
}
