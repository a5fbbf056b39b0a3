import type { ValidateSpec } from '@reeve/api';
import { guarded, type RuleSetting } from '../classic/rule-setting.ts';
import { after } from '../evaluation/eventually.ts';
import type { ValidateAction } from '../rule.ts';
import type { Check } from './check.ts';
import { compileEnforcement } from './enforcement.ts';

function compileCheck(spec: ValidateSpec, setting: RuleSetting): Check {
  setting.block.site.at('validate').refuse(`${Object.keys(spec).join(', ')} is not supported by Reeve yet`);
  return () => undefined;
}

export function compileValidate(spec: ValidateSpec, setting: RuleSetting): ValidateAction {
  const check = compileCheck(spec, setting);
  return {
    type: 'validate',
    enforcement: compileEnforcement(spec, setting.policy),
    evaluate: (input, lookups, waivers = []) =>
      after(guarded(setting, (frame) => check(frame, input, lookups, waivers))(input, lookups), (outcome) =>
        outcome.status === 'pass' ? outcome.value : outcome,
      ),
  };
}
