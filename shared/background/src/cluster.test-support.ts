import { compileSelector, objectKey, refOf } from '@reeve/api';
import { KindNotServedError, KubeError } from '@reeve/kube';

const CLUSTER_KINDS = ['Namespace', 'ClusterPolicy', 'GeneratingPolicy', 'MutatingPolicy', 'CustomResourceDefinition'];
const KINDS = ['ConfigMap', 'Secret', 'Service', 'Pod', 'Policy', ...CLUSTER_KINDS];
const API_VERSIONS = {
  Policy: 'kyverno.io/v1',
  ClusterPolicy: 'kyverno.io/v1',
  GeneratingPolicy: 'policies.kyverno.io/v1beta1',
  MutatingPolicy: 'policies.kyverno.io/v1beta1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
};

const asJson = (value) => value && JSON.parse(JSON.stringify(value));

/** From `Kind namespace/name`, or `Kind name`. */
export function refTo(text) {
  const [kind, path] = text.split(' ');
  const [name, namespace] = path.split('/').reverse();
  return { apiVersion: API_VERSIONS[kind] ?? 'v1', kind, namespace, name };
}

export function objectOf(text, { metadata, ...fields } = {}) {
  const { apiVersion, kind, namespace, name } = refTo(text);
  return asJson({ ...fields, apiVersion, kind, metadata: { ...metadata, namespace, name } });
}

/** The part of `KubeClient` that a run uses, over objects in memory. Writes must meet their preconditions. */
export class TestCluster {
  unserved = new Set();
  /** Called before each request, with its verb and the object's name. It may throw, or change the cluster. */
  intercept = () => undefined;
  /** What the server makes of an object that a client writes. */
  fillDefaults = (object) => object;
  #objects = new Map();
  #version = 0;

  discovery = {
    resolve: async (kind) => this.#resource(kind.kind),
    resolveAnyVersion: async (kind) => this.#resource(kind.kind),
    requireAnswering: () => undefined,
    select: async (passes) => KINDS.map((kind) => this.#resource(kind)).filter(passes),
  };

  find(text) {
    return asJson(this.#objects.get(objectKey(refTo(text))));
  }

  /** Creates or replaces an object, as a person would. */
  put(text, fields = {}) {
    return this.#store(objectOf(text, fields));
  }

  edit(text, change) {
    const object = this.find(text);
    change(object);
    return this.#store(object);
  }

  remove(text) {
    this.#objects.delete(objectKey(refTo(text)));
  }

  async get(ref) {
    this.intercept('get', ref.name);
    this.#resource(ref.kind);
    return asJson(this.#objects.get(objectKey(ref)));
  }

  async metadataOf(ref) {
    return (await this.get(ref))?.metadata;
  }

  async list({ kind, namespace, selector = {} }) {
    this.intercept('list', kind);
    const selects = compileSelector(selector);
    const inScope = ({ metadata }) => (namespace ?? metadata.namespace) === metadata.namespace;
    return asJson(
      [...this.#objects.values()].filter((o) => o.kind === kind && inScope(o) && selects(o.metadata.labels)),
    );
  }

  async create(object) {
    this.intercept('create', object.metadata.name);
    if (this.#objects.has(objectKey(refOf(object)))) throw new KubeError(409, { message: 'already exists' });
    return this.#store(this.fillDefaults(object));
  }

  async update(object) {
    this.#checkVersion('update', object);
    return this.#store(this.fillDefaults(object));
  }

  async delete(object) {
    this.#checkVersion('delete', object);
    this.#objects.delete(objectKey(refOf(object)));
  }

  #checkVersion(verb, object) {
    this.intercept(verb, object.metadata.name);
    const stored = this.#objects.get(objectKey(refOf(object)));
    if (stored?.metadata.resourceVersion !== object.metadata.resourceVersion)
      throw new KubeError(409, { message: 'conflict' });
  }

  #store(object) {
    const key = objectKey(refOf(object));
    const resourceVersion = String(++this.#version);
    const uid = this.#objects.get(key)?.metadata.uid ?? `uid-${resourceVersion}`;
    this.#objects.set(key, asJson({ ...object, metadata: { ...object.metadata, uid, resourceVersion } }));
    return asJson(this.#objects.get(key));
  }

  #resource(kind) {
    const apiVersion = API_VERSIONS[kind] ?? 'v1';
    if (this.unserved.has(kind)) throw new KindNotServedError({ apiVersion, kind });
    const [version, group = ''] = apiVersion.split('/').reverse();
    return {
      apiVersion,
      group,
      version,
      kind,
      plural: `${kind.toLowerCase()}s`,
      namespaced: !CLUSTER_KINDS.includes(kind),
      verbs: ['get', 'list', 'watch', 'create', 'update', 'delete'],
      subresources: [],
    };
  }
}
