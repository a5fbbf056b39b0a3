import { compileWildcard } from '@reeve/wildcard';
import type { Expectation } from '../formats/test-file.ts';
import { InputError } from '../input-error.ts';

/** Gives the part of an expectation that is selected, if any is. */
export type Selector = (expected: Expectation) => Expectation | undefined;

const TERM = /^\s*(policy|rule|resource)\s*=\s*([^=]*?)\s*$/;

function parseTerm(term: string): Selector {
  const [, key, pattern = ''] = TERM.exec(term) ?? [];
  if (!key) throw new InputError(`--test-case-selector: "${term}" is not policy=NAME, rule=NAME or resource=NAME`);
  const matches = compileWildcard(pattern);
  return (expected) => {
    if (key === 'policy') return matches(expected.policy) ? expected : undefined;
    if (key === 'rule') return expected.rule === '' || matches(expected.rule) ? expected : undefined;
    const resources = expected.resources.filter(matches);
    return resources.length > 0 || expected.resources.length === 0 ? { ...expected, resources } : undefined;
  };
}

/** Reads `policy=a*, rule=b, resource=c`. */
export function parseSelector(text: string): Selector {
  const terms = text === '' ? [] : text.split(',').map(parseTerm);
  return (expected) => terms.reduce<Expectation | undefined>((rest, term) => rest && term(rest), expected);
}
