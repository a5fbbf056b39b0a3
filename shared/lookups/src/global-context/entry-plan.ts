import { globalContextEntrySchema, parseFields, type GlobalContextEntry, type KubeObject } from '@reeve/api';
import type { PolicyProblem } from '@reeve/engine';
import { compileExpression, type Expression } from '@reeve/jmespath';
import { messageOf } from '@reeve/runtime';
import { parseDuration } from '@reeve/units';

export const GLOBAL_ENTRY = { apiVersion: 'kyverno.io/v2beta1', kind: 'GlobalContextEntry' };

type Spec = GlobalContextEntry['spec'];
export type WatchedResource = NonNullable<Spec['kubernetesResource']>;
export type PolledCall = NonNullable<Spec['apiCall']> & { periodMs: number };

/** A GlobalContextEntry that has been checked. */
export interface EntryPlan {
  source: { resource: WatchedResource } | { call: PolledCall };
  projections: ReadonlyMap<string, Expression>;
}

export type EntryCompilation = { ok: true; plan: EntryPlan } | { ok: false; problems: PolicyProblem[] };

type Refuse = (path: string, message: string) => void;

/** Node's timers fire at once when given more than about 24.8 days. */
const LONGEST_PERIOD_MS = 2 ** 31 - 1;

function checkResource(resource: WatchedResource, refuse: Refuse): WatchedResource {
  // The core group has one version.
  const missing = {
    group: !resource.group && resource.version !== 'v1',
    version: !resource.version,
    resource: !resource.resource,
  };
  for (const [field, isMissing] of Object.entries(missing)) {
    if (isMissing) refuse(`kubernetesResource.${field}`, `Required value: A Resource entry requires a ${field}`);
  }
  return resource;
}

function checkCall(call: NonNullable<Spec['apiCall']>, refuse: Refuse): PolledCall {
  const periodMs = Math.min((parseDuration(call.refreshInterval) ?? 0) / 1e6, LONGEST_PERIOD_MS);
  if (periodMs <= 0) {
    refuse(
      'apiCall.refreshIntervalSeconds',
      'Required value: A Resource entry requires a refresh interval greater than 0 seconds',
    );
  }
  if (Boolean(call.service) === Boolean(call.urlPath)) {
    refuse('apiCall.service', 'Forbidden: An External API call should either have Service or URLPath');
  }
  if (call.data && call.method !== 'POST') {
    refuse('apiCall.method', 'Forbidden: An External API call with data should have method as POST');
  }
  return { ...call, periodMs };
}

function compileProjections({ metadata, spec }: GlobalContextEntry, refuse: Refuse): Map<string, Expression> {
  const projections = new Map<string, Expression>();
  for (const [index, { name, jmesPath }] of (spec.projections ?? []).entries()) {
    const requires = (field: string, what: string): void =>
      refuse(`projections[${index}].${field}`, `Required value: A projection entry requires ${what}`);
    if (name === '') requires('name', 'a name');
    if (name === metadata.name) requires('name', 'a name different from the global context entry name');
    try {
      if (jmesPath === '') requires('jmesPath', 'a JMESPath');
      else projections.set(name, compileExpression(jmesPath));
    } catch (error) {
      refuse(`projections[${index}].jmesPath`, `Invalid value: ${JSON.stringify(jmesPath)}: ${messageOf(error)}`);
    }
  }
  return projections;
}

export function compileEntry(object: KubeObject): EntryCompilation {
  const parsed = parseFields(globalContextEntrySchema, object);
  if (!parsed.ok) return parsed;
  const problems: PolicyProblem[] = [];
  const refuse: Refuse = (path, message) => void problems.push({ path: `spec.${path}`, message });
  const { kubernetesResource: resource, apiCall: call } = parsed.value.spec;
  const source = resource ? { resource: checkResource(resource, refuse) } : call && { call: checkCall(call, refuse) };
  if (!source || (resource && call)) {
    refuse('kubernetesResource', 'Forbidden: A global context entry should either have KubernetesResource or APICall');
  }
  const projections = compileProjections(parsed.value, refuse);
  return source && problems.length === 0 ? { ok: true, plan: { source, projections } } : { ok: false, problems };
}
