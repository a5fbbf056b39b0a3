import type { KindRef } from '@reeve/api';
import { Opaque, toJson, type Value } from '@reeve/cel';
import { isJsonObject } from '@reeve/json';
import type { ClusterView } from '../../evaluation/cluster-view.ts';
import { EvaluationError } from '../../evaluation/evaluation-error.ts';
import { lookupFn, type Library } from './host.ts';

const GVR = 'schema.GroupVersionResource';
const OBJECT = 'map<string, dyn>';

/** A collection of the API. `resource` is a plural, perhaps with a subresource; an empty namespace is none. */
type Collection = { apiVersion: string; resource: string; namespace: string };
type Labels = Record<string, string>;
type Gvr = Omit<Collection, 'namespace'>;

/** Without a `place`, the cluster serves no such resource. */
type Location = { place?: KindRef & { namespace?: string }; plural: string; subresource?: string };

function locate(cluster: ClusterView, { apiVersion, resource, namespace }: Collection): Location {
  const [plural = '', subresource] = resource.split('/');
  const kind = cluster.servedAs(apiVersion, 'plural', plural)?.kind;
  const place = kind === undefined ? undefined : { apiVersion, kind, ...(namespace !== '' && { namespace }) };
  return { place, plural, subresource };
}

function notServed({ apiVersion, resource }: Gvr): never {
  throw new EvaluationError(`the server could not find the requested resource ${resource} in ${apiVersion}`);
}

function get(cluster: ClusterView, collection: Collection, name: Value): Value {
  const { place, subresource } = locate(cluster, collection);
  return (place && cluster.get({ ...place, name: name as string }, subresource)) ?? null;
}

function list(cluster: ClusterView, collection: Collection, labels?: Value): Value {
  const place = locate(cluster, collection).place ?? notServed(collection);
  const items = cluster.list({
    ...place,
    ...(labels !== undefined && { selector: { matchLabels: labels as Labels } }),
  });
  return { apiVersion: place.apiVersion, kind: `${place.kind}List`, metadata: {}, items };
}

function post(cluster: ClusterView, collection: Collection, data: Value): Value {
  const { place = notServed(collection), plural, subresource } = locate(cluster, collection);
  const body = toJson(data);
  const name = isJsonObject(body) && isJsonObject(body.metadata) ? body.metadata.name : undefined;
  const member = subresource === undefined ? [] : [typeof name === 'string' ? name : '', subresource];
  cluster.checkReach({ ...place, name: member[0] });
  const steps = [...(place.namespace ? ['namespaces', place.namespace] : []), plural, ...member];
  const root = place.apiVersion.includes('/') ? 'apis' : 'api';
  const path = `/${root}/${place.apiVersion}/${steps.map(encodeURIComponent).join('/')}`;
  return cluster.call({ method: 'POST', path, body }) ?? notServed(collection);
}

function toGvr(cluster: ClusterView, apiVersion: string, kind: string): Value {
  const served = cluster.servedAs(apiVersion, 'kind', kind);
  if (!served) throw new EvaluationError(`no matches for kind "${kind}" in version "${apiVersion}"`);
  return new Opaque<Gvr>(GVR, { apiVersion, resource: served.plural });
}

const VERBS = [
  { name: 'Get', verb: 'get', last: ['string'], run: get },
  { name: 'List', verb: 'list', last: [], run: list },
  { name: 'List', verb: 'list', last: ['map<string, string>'], run: list },
  { name: 'Post', verb: 'create', last: [OBJECT], run: post },
];

/** Each verb takes a resource (two strings or a GVR), then perhaps a namespace, then what is its own. */
function overloads({ name, verb, last, run }: (typeof VERBS)[number], takesNamespace: boolean): Library {
  const rest = [...(takesNamespace ? ['string'] : []), ...last];
  const signature = (...first: string[]): string => `resource.${name}(${[...first, ...rest].join(', ')}): ${OBJECT}`;
  const call = (cluster: ClusterView, gvr: Gvr, args: Value[]): Value => {
    const [namespace, own] = takesNamespace ? args : [cluster.home ?? '', ...args];
    return run(cluster, { ...gvr, namespace: namespace as string }, own as Value);
  };
  const failure = `failed to ${verb} resource`;
  return [
    ...lookupFn(
      signature('string', 'string'),
      failure,
      (cluster, apiVersion: string, resource: string, ...args: Value[]) =>
        call(cluster, { apiVersion, resource }, args),
    ),
    ...lookupFn(signature(GVR), failure, (cluster, gvr: Opaque<Gvr>, ...args: Value[]) =>
      call(cluster, gvr.value, args),
    ),
  ];
}

const TO_GVR = lookupFn(`resource.ToGVR(string, string): ${GVR}`, 'failed to map kind to resource', toGvr);

/** For cluster-wide policies, which name the namespace. Only `Post` may leave it out. */
export const CLUSTER_RESOURCE_LIBRARY: Library = [
  ...TO_GVR,
  ...VERBS.flatMap((verb) => overloads(verb, true)),
  ...VERBS.flatMap((verb) => (verb.run === post ? overloads(verb, false) : [])),
];

/** For namespaced policies, which have no way to name a namespace. */
export const NAMESPACED_RESOURCE_LIBRARY: Library = [...TO_GVR, ...VERBS.flatMap((verb) => overloads(verb, false))];
