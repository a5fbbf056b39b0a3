import type { GeneratingPolicy } from '@reeve/api';
import type { Compilation, PolicyProblem } from '../../compiled-policy.ts';
import type { GenerateAction } from '../../rule.ts';
import { compileAuditAnnotations } from '../audit-annotations.ts';
import { policyEnvironment } from '../environments.ts';
import { assemblePolicy, homeOf, requireResourceRules } from '../policy.ts';
import { compileSetting, type CelSetting } from '../rule-setting.ts';
import { Scope } from '../scope.ts';
import { generatedBy, generatorFunctions } from './generator.ts';
import { compileTemplate, type Generation } from './template.ts';

type Spec = GeneratingPolicy['spec'];

function compileGeneration({ expression, template }: Spec['generate'][number], scope: Scope): Generation {
  if (template && expression) scope.refuse('only one of expression or template may be set');
  if (template) return compileTemplate(template, scope.at('template', 'value'));
  if (expression) return { kinds: [], run: scope.at('expression').expression(expression, 'bool') };
  scope.refuse('Required value: one of expression or template must be set');
  return { kinds: [], run: () => undefined };
}

function compileAction(spec: Spec, setting: CelSetting): GenerateAction {
  const { scope } = setting;
  if (spec.generate.length === 0) scope.at('generate').refuse('Required value: at least one entry is required');
  const generations = spec.generate.map((entry, i) => compileGeneration(entry, scope.at('generate', i)));
  const annotate = compileAuditAnnotations(spec.auditAnnotations, scope);
  const { synchronize, generateExisting, orphanDownstreamOnPolicyDelete: orphan } = spec.evaluation ?? {};
  return {
    type: 'generate',
    synchronize: synchronize?.enabled ?? false,
    existing: generateExisting?.enabled ?? false,
    orphan: !synchronize?.enabled || (orphan?.enabled ?? false),
    // An edit that names other outputs replaces the old ones.
    destination: '',
    outputKinds: generations.flatMap(({ kinds }) => kinds),
    evaluate: setting.guarded((activation) => {
      for (const { run } of generations) run(activation);
      return { ...generatedBy(activation), properties: annotate(activation) };
    }),
  };
}

export function compileGeneratingPolicy(policy: GeneratingPolicy): Compilation {
  const { spec } = policy;
  const problems: PolicyProblem[] = [];
  const home = homeOf(policy);
  const environment = policyEnvironment(home).extend({ functions: generatorFunctions(home !== undefined) });
  const setting = compileSetting(spec, Scope.root(environment, problems, home));
  requireResourceRules(spec, setting.scope);
  const action = compileAction(spec, setting);
  const rule = setting.rule(action, { skipBackgroundRequests: spec.evaluation?.skipBackgroundRequests });
  return assemblePolicy(policy, [rule], problems, {
    failurePolicy: 'Ignore',
    useServerSideApply: spec.useServerSideApply ?? false,
  });
}
