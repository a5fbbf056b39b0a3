import type { Lookups } from '@reeve/engine';
import type { Json } from '@reeve/json';
import type { KubeClient, Query } from '@reeve/kube';
import type { PolledCall, WatchedResource } from './entry-plan.ts';

export interface EntrySources {
  kube: KubeClient;
  http: Lookups['http'];
}

export async function queryFor(watched: WatchedResource, kube: KubeClient): Promise<Query> {
  const { group = '', version, resource, namespace } = watched;
  const [served] = await kube.discovery.select(
    (each) => each.plural === resource && each.group === group && each.version === version,
  );
  if (!served) throw new Error(`the API server does not serve ${resource} in ${group && `${group}/`}${version}`);
  return { apiVersion: served.apiVersion, kind: served.kind, namespace };
}

export async function makeCall(call: PolledCall, { kube, http }: EntrySources): Promise<Json> {
  const { method, urlPath = '', service, data = [] } = call;
  const body = method === 'POST' ? Object.fromEntries(data.map(({ key, value }) => [key, value])) : undefined;
  if (!service) return kube.send({ method, path: urlPath, body });
  const headers = Object.fromEntries((service.headers ?? []).map(({ key, value }) => [key, value]));
  const answer = await http({ method, url: service.url, caBundle: service.caBundle, headers, body, identify: true });
  if ('problem' in answer) throw new Error(answer.problem);
  if (answer.status < 200 || answer.status > 299) throw new Error(`the service answered ${answer.status}`);
  try {
    return JSON.parse(answer.body) as Json;
  } catch {
    // The parser's own message quotes the text.
    throw new Error("the service's answer is not JSON");
  }
}
