import { isJsonObject } from '@reeve/json';
import type { Rule } from '../rule.ts';
import { compileWording } from '../validate/wording.ts';
import { textOf } from '../variables/marks.ts';
import type { RuleSetting } from './rule-setting.ts';

/** If any of their variables cannot be resolved, the properties are reported as they were written. */
export function compileReportProperties({ rule, block, variables }: RuleSetting): Rule['properties'] {
  const written = rule.reportProperties ?? {};
  if (Object.keys(written).length === 0) return undefined;
  const wordingIn = compileWording(written, block.site.at('reportProperties'));
  return (input, lookups) =>
    variables(input, lookups).step('reportProperties', (frame) => {
      const rendered = wordingIn(frame);
      if (!isJsonObject(rendered)) return written;
      return Object.fromEntries(Object.entries(rendered).map(([key, value]) => [key, textOf(value ?? '')]));
    });
}
