import { splitApiVersion, type KindRef } from '@reeve/api';
import type { Place, Subject } from '@reeve/constraints';
import type { ApiResource } from '@reeve/kube';
import { compileWildcard, compileWildcards } from '@reeve/wildcard';
import * as z from 'zod';
import type { Adapter } from './adapter.ts';
import { describeTargets, groupTargets } from './admission-reach.ts';
import { readSelector } from './selection.ts';
import { admissionTraits, STRENGTHS, type Strength } from './strength.ts';

const texts = z.array(z.string()).default([]);
const kindsSchema = z.array(z.object({ apiGroups: texts, kinds: texts })).default([]);
const specSchema = z
  .object({
    enforcementAction: z.string().default('deny'),
    scopedEnforcementActions: z
      .array(z.object({ action: z.string(), enforcementPoints: z.array(z.object({ name: z.string() })).default([]) }))
      .default([]),
    match: z
      .object({
        kinds: kindsSchema,
        scope: z.string().default('*'),
        name: z.string().default('*'),
        namespaces: texts,
        excludedNamespaces: texts,
        labelSelector: z.unknown().optional(),
        namespaceSelector: z.unknown().optional(),
      })
      .prefault({}),
    parameters: z.json().optional(),
  })
  .prefault({});
type Spec = z.infer<typeof specSchema>;
type Kinds = z.infer<typeof kindsSchema>;

const POD = { apiVersion: 'v1', kind: 'Pod' };

function strengthOf({ enforcementAction, scopedEnforcementActions }: Spec): Strength {
  if (enforcementAction !== 'scoped') {
    if (enforcementAction === 'dryrun') return STRENGTHS.audit;
    return enforcementAction === 'warn' ? STRENGTHS.warn : STRENGTHS.deny;
  }
  const isAdmission = ({ name }: { name: string }): boolean =>
    ['*', 'validation.gatekeeper.sh', 'vap.k8s.io'].includes(name);
  const actions = scopedEnforcementActions
    .filter((each) => each.enforcementPoints.some(isAdmission))
    .map(({ action }) => action);
  if (actions.includes('deny')) return STRENGTHS.deny;
  return actions.includes('warn') ? STRENGTHS.warn : STRENGTHS.audit;
}

/** An empty list takes everything, as `*` does. */
const allows = (list: string[], value: string): boolean =>
  list.length === 0 || list.includes('*') || list.includes(value);

function takesKind(kinds: Kinds, { apiVersion, kind }: KindRef): boolean {
  const { group } = splitApiVersion(apiVersion);
  return kinds.length === 0 || kinds.some((each) => allows(each.apiGroups, group) && allows(each.kinds, kind));
}

export const gatekeeper: Adapter = {
  name: 'gatekeeper',
  claims: ['*.constraints.gatekeeper.sh'],
  isContextual: true,
  parse(object, surroundings) {
    const spec = specSchema.parse(object.spec);
    const { kinds, scope, name, namespaces, excludedNamespaces, labelSelector, namespaceSelector } = spec.match;
    const isInScope = ({ namespaced }: ApiResource): boolean =>
      scope === '*' || namespaced === (scope === 'Namespaced');
    const served = surroundings.served().filter((resource) => isInScope(resource) && takesKind(kinds, resource));
    const reachesNamespaces = served.some(
      ({ namespaced, plural, group }) => namespaced || (group === '' && plural === 'namespaces'),
    );
    const resourceTargets = groupTargets(served);
    const objects = readSelector(labelSelector);
    const places = readSelector(namespaceSelector);
    const isIncluded = compileWildcards(namespaces.length > 0 ? namespaces : ['*']);
    const isExcluded = compileWildcards(excludedNamespaces);
    const isNamed = compileWildcard(name);
    const covers = (place: Place): boolean =>
      reachesNamespaces && isIncluded(place.name) && !isExcluded(place.name) && (places.test?.(place.labels) ?? true);
    const takes = (each: KindRef & Pick<Subject, 'name' | 'labels'>): boolean =>
      scope !== 'Cluster' && takesKind(kinds, each) && isNamed(each.name) && (objects.test?.(each.labels) ?? true);
    const selects = (subject: Subject): boolean =>
      takes(subject) || takes({ ...POD, name: subject.name, labels: subject.podLabels });
    return [
      {
        ...admissionTraits('gatekeeper', strengthOf(spec)),
        summary: `Gatekeeper checks ${describeTargets(resourceTargets)} against its template ${object.kind}.`,
        remediationHint: 'Try kubectl apply --dry-run=server to see its answer, or ask for an exemption.',
        affectedNamespaces: namespaces,
        namespaceSelector: places.selector,
        workloadSelector: objects.selector,
        resourceTargets,
        reach: { home: object.metadata.namespace, covers, selects },
        details: { enforcementAction: spec.enforcementAction, excludedNamespaces, parameters: spec.parameters },
      },
    ];
  },
};
