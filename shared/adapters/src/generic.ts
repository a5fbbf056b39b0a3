import { CONSTRAINT_SEVERITIES, REEVE_GROUP, type KubeObject } from '@reeve/api';
import { CONSTRAINT_TYPES, EFFECTS } from '@reeve/constraints';
import { isJsonObject, memberAt, type Json } from '@reeve/json';
import { digest, type Adapter } from './adapter.ts';
import { aboutPods, readSelector, type Selection } from './selection.ts';

const SELECTOR_PATHS = ['spec.selector', 'spec.podSelector', 'spec.workloadSelector'];
const MAX_SUMMARY_LENGTH = 300;

const firstAt = (object: KubeObject, paths: (string | undefined)[]): Json | undefined =>
  paths
    .map((path) => (path ? memberAt(object, ...path.split('.')) : undefined))
    .find((value) => value !== undefined && value !== null);

/** Besides Kubernetes' form, a plain map of labels, which may be under `labels`. */
function looseSelector(written: Json | undefined): Selection {
  if (!isJsonObject(written) || 'matchLabels' in written || 'matchExpressions' in written) return readSelector(written);
  return readSelector({ matchLabels: isJsonObject(written.labels) ? written.labels : written });
}

const oneOf = <T extends string>(choices: readonly T[], text: Json | undefined): T | undefined =>
  choices.find((choice) => typeof text === 'string' && choice.toLowerCase() === text.toLowerCase());

/** For any other kind. An object's annotations come before its profile, and that before the defaults. */
export const generic: Adapter = {
  name: 'generic',
  claims: [],
  parse(object, _, profile) {
    const { kind, metadata, spec } = object;
    const paths = profile?.fieldPaths ?? {};
    const annotated = (key: string): string | undefined => metadata.annotations?.[`${REEVE_GROUP}/${key}`];
    const summary = annotated('summary') ?? firstAt(object, [paths.summaryPath]);
    const rules = memberAt(spec, 'rules');
    const facts = {
      constraintType: oneOf(CONSTRAINT_TYPES, annotated('constraint-type')) ?? 'Unknown',
      effect: oneOf(EFFECTS, firstAt(object, [paths.effectPath])) ?? 'unknown',
      severity: oneOf(CONSTRAINT_SEVERITIES, annotated('severity')) ?? profile?.severity ?? 'Info',
      summary: typeof summary === 'string' && summary ? summary.slice(0, MAX_SUMMARY_LENGTH) : `A ${kind} applies.`,
    } as const;
    const pods = looseSelector(firstAt(object, [paths.selectorPath, ...SELECTOR_PATHS]));
    const namespaces = looseSelector(firstAt(object, [paths.namespaceSelectorPath, 'spec.namespaceSelector']));
    return [
      {
        ...facts,
        revision: digest([spec ?? null, facts, pods.selector ?? null, namespaces.selector ?? null]),
        remediationHint: `Read the ${kind}, or ask its owner what it requires.`,
        details: {
          ruleCount: Array.isArray(rules) ? rules.length : undefined,
          hasParameters: memberAt(spec, 'parameters') !== undefined,
          hasMatch: memberAt(spec, 'match') !== undefined,
        },
        // A namespaced object is not believed about other namespaces: its author may be a tenant.
        ...aboutPods(metadata.namespace, pods, metadata.namespace ? {} : namespaces),
      },
    ];
  },
};
