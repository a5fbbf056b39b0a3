import { cleanupPolicySchema, parseFields, type CleanupPolicy, type KubeObject } from '@reeve/api';
import { compileConditions } from '../conditions/conditions.ts';
import { compileBlock } from '../context/block.ts';
import { recover } from '../evaluation/evaluation-error.ts';
import { Frame } from '../evaluation/frame.ts';
import { Site } from '../evaluation/site.ts';
import type { Compilation, PolicyProblem } from '../compiled-policy.ts';
import type { DeleteAction, Outcome, Rule } from '../rule.ts';
import { checkCleanupMatch, compileCleanupMatch, matchedNames } from './cleanup-match.ts';
import { compileSchedule } from './schedule.ts';

type Spec = CleanupPolicy['spec'];

const MAX_NAME_LENGTH = 63;
const DOOMED: Outcome<true> = { status: 'pass', value: true };
const SPARED: Outcome<true> = { status: 'skip', message: 'conditions not met' };

function checkContext({ context = [] }: Spec, site: Site): void {
  for (const [i, { configMap, imageRegistry }] of context.entries()) {
    const source = (imageRegistry && 'ImageRegistry') ?? (configMap && 'ConfigMap');
    if (source) site.at('context', i).refuse(`${source} is not allowed in CleanUp Policy`);
  }
}

/** Unlike a rule's preconditions, `all` comes first, and an empty `any` asks for nothing. */
function compileSelection(
  { context, conditions = {} }: Spec,
  home: string | undefined,
  site: Site,
): DeleteAction['evaluate'] {
  const block = compileBlock({ context }, site.declaring('target'));
  const place = block.site.at('conditions');
  const all = compileConditions({ all: conditions.all }, place);
  const any = compileConditions(conditions.any?.length ? { any: conditions.any } : {}, place);
  return (input, lookups) =>
    recover(
      () =>
        block
          .enter(Frame.root({ name: '', home }, input, lookups).bind('target', input.object))
          .step('conditions', (frame) => (all(frame).holds && any(frame).holds ? DOOMED : SPARED)),
      (message) => ({ status: 'error', message }),
    );
}

function compileRule(spec: Spec, home: string | undefined, site: Site): Rule<DeleteAction> {
  checkContext(spec, site);
  const nextRun = compileSchedule(spec.schedule, 'cleanupPolicy', site.at('schedule'));
  const evaluate = compileSelection(spec, home, site);
  return {
    name: '',
    matcher: compileCleanupMatch(spec, home),
    conditions: evaluate,
    action: {
      type: 'delete',
      schedule: spec.schedule,
      nextRun,
      namesOf: (resource) => matchedNames(spec.match, resource),
      propagation: spec.deletionPropagationPolicy,
      evaluate,
    },
    reads: { object: [[]], request: [] },
    skipBackgroundRequests: false,
  };
}

/** Checks a ClusterCleanupPolicy or CleanupPolicy, and compiles it to one nameless rule. */
export function compileCleanupPolicy(raw: KubeObject): Compilation {
  const parsed = parseFields(cleanupPolicySchema, raw);
  if (!parsed.ok) return parsed;
  const { kind, metadata, spec } = parsed.value;
  const home = kind === 'CleanupPolicy' ? metadata.namespace || 'default' : undefined;
  const problems: PolicyProblem[] = [];
  if (metadata.name.length > MAX_NAME_LENGTH)
    problems.push({ path: 'metadata.name', message: `Too long: may not be more than ${MAX_NAME_LENGTH} bytes` });
  const site = Site.root('spec', problems);
  checkCleanupMatch(spec, home !== undefined, site);
  const rule = problems.length === 0 && compileRule(spec, home, site);
  if (!rule || problems.length > 0) return { ok: false, problems };
  return {
    ok: true,
    policy: {
      ref: { kind, ...(home && { namespace: home }), name: metadata.name },
      uid: metadata.uid ?? '',
      generation: metadata.generation ?? 0,
      admission: false,
      background: false,
      mode: 'Kubernetes',
      annotations: metadata.annotations ?? {},
      failurePolicy: 'Fail',
      applyRules: 'All',
      useServerSideApply: false,
      rules: [rule],
    },
  };
}
