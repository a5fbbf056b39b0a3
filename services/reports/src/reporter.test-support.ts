import { kindKey, refOf } from '@reeve/api';
import { KubeError } from '@reeve/kube';
import { toStoredPolicy } from '@reeve/policies';
import { matchFingerprintOf } from '@reeve/reporting';
import { findingOf } from '@reeve/reports';
import { Lifetime, Metrics, readSettings } from '@reeve/runtime';
import { onTestFinished } from 'vitest';
import { LiveCatalogue } from './live-catalogue.ts';
import { Reporter } from './reporter.ts';
import { KnownReports } from './reports/known-reports.ts';
import { settings as specs } from './settings.ts';

export const WIDGETS = {
  apiVersion: 'example.com/v1',
  group: 'example.com',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
  namespaced: true,
  verbs: ['list', 'watch'],
  subresources: [],
};

export const widget = (name, metadata = {}) => ({
  apiVersion: WIDGETS.apiVersion,
  kind: WIDGETS.kind,
  metadata: { namespace: 'shop', name, uid: name, ...metadata },
});

/** It fails every Widget that it matches. */
export function policy(name, { uid = name, generation = 1, background = false, labels = {}, namespaces = [] } = {}) {
  const match = { any: [{ resources: { kinds: ['Widget'], namespaces } }] };
  return toStoredPolicy({
    apiVersion: 'kyverno.io/v1',
    kind: 'ClusterPolicy',
    metadata: { name, uid, generation, labels },
    spec: { background, rules: [{ name: 'r', match, validate: { deny: {} } }] },
  });
}

/** What these policies would send of a stored object. */
export function noticeOf(object, ...policies) {
  const findings = policies.map(({ compiled, uid, generation }) => {
    const [rule] = compiled.rules;
    const from = { uid, generation, matchFingerprint: matchFingerprintOf(compiled, rule) };
    return { ...findingOf({ policy: compiled, rule, status: 'fail', message: 'no' }), from };
  });
  return { subject: { ...refOf(object), uid: object.metadata.uid }, at: Date.now(), findings };
}

/** Objects in memory, whose watches deliver at once. */
class Store {
  served = [WIDGETS];
  reads = [];
  objects = new Map();
  #watches = [];
  #version = 0;
  #keyOf = (ref) => `${kindKey(ref)} ${ref.namespace}/${ref.name}`;
  discovery = { select: async (test) => this.served.filter(test), resolve: async () => WIDGETS };
  within = () => this;
  withOwnBudget = () => this;
  get = async (ref) => (this.reads.push(ref.kind), structuredClone(this.objects.get(this.#keyOf(ref))));
  metadataOf = async (ref) => (await this.get(ref))?.metadata;
  update = async (object) => this.put(object);
  create = async (object) => {
    if (this.objects.has(this.#keyOf(refOf(object)))) throw new KubeError(409, {});
    return this.put(object);
  };
  delete = async (object) => {
    this.objects.delete(this.#keyOf(refOf(object)));
    for (const { kind, sink } of this.#watches) if (kind === object.kind) sink.remove(object);
  };
  put(given) {
    const object = JSON.parse(JSON.stringify(given));
    object.metadata.resourceVersion = `${++this.#version}`;
    this.objects.set(this.#keyOf(refOf(object)), object);
    for (const { kind, sink } of this.#watches) if (kind === object.kind) sink.put(object);
    return object;
  }
  all = (kind) => [...this.objects.values()].filter((object) => object.kind === kind);
  watch = ({ kind }, sink) => {
    this.#watches.push({ kind, sink });
    for (const object of this.all(kind)) sink.put(object);
    sink.endList();
  };
}

/** A replica that holds every shard. */
export function startReporter(...first) {
  const [store, lifetime, known] = [new Store(), new Lifetime(), new KnownReports(() => undefined)];
  onTestFinished(() => lifetime.end());
  for (const { query, sink } of known.feeds) store.watch(query, sink);
  const settings = readSettings(specs, { omitEvents: 'PolicyViolation' }, {});
  let stored = first;
  const cache = { all: () => stored, exceptions: [], subscribe() {}, subscribeToExceptions() {} };
  const catalogue = new LiveCatalogue(cache, { all: () => [] }, settings, lifetime.signal);
  const replica = { kube: store, watch: store.watch, names: {}, configuration: { current: {} }, holds: () => true };
  const reporter = new Reporter(
    { ...replica, settings, catalogue, known, meters: { of: () => undefined } },
    { lifetime, metrics: new Metrics('test'), log: { warn() {} } },
  );
  void reporter.run();
  return {
    store,
    reporter,
    setPolicies(...next) {
      stored = next;
      catalogue.expire();
    },
    /** The policies in each resource's report. */
    reports: () =>
      Object.fromEntries(
        store.all('PolicyReport').map(({ scope, results }) => [scope.name, results.map((each) => each.policy)]),
      ),
  };
}
