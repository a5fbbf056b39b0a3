import { CelError, chargeLength, fn, hostMethod, isMap, Opaque, toJson, type Value } from '@reeve/cel';
import type { ClusterView } from '../../evaluation/cluster-view.ts';
import type { HttpCall } from '../../lookups.ts';
import { decodeJson } from './decoded.ts';
import { bothSpellings, lookingUp, lookupFn, type Library, type LibraryHost } from './host.ts';

const CLIENT = 'http.Context';
const FAILURE = 'request failed';
const HEADERS = 'map<string, string>';

/** Any status is a result. A JSON object gains `statusCode`; any other answer is put under `body`. */
function send(cluster: ClusterView, call: HttpCall): Value {
  const answer = cluster.http({ ...call, ...(cluster.home !== undefined && { namespaced: true }) });
  if ('problem' in answer) throw new CelError(`${FAILURE}: ${answer.problem}`);
  chargeLength(answer.body.length);
  const body = decodeJson(answer.body) ?? null;
  return { ...(isMap(body) ? body : { body }), statusCode: answer.status };
}

function callOf(method: HttpCall['method'], [url, ...rest]: Value[]): HttpCall {
  const [body, headers] = method === 'POST' ? rest : [undefined, ...rest];
  return {
    method,
    url: url as string,
    ...(body !== undefined && { body: toJson(body) }),
    ...(headers !== undefined && { headers: headers as HttpCall['headers'] }),
  };
}

const REQUESTS = [
  ['GET', 'Get(string)'],
  ['GET', `Get(string, ${HEADERS})`],
  ['POST', 'Post(string, dyn)'],
  ['POST', `Post(string, dyn, ${HEADERS})`],
] as const;

export const HTTP_LIBRARY: Library = [
  ...bothSpellings(`http.Client(string): ${CLIENT}`).map((signature) =>
    fn(signature, (caBundle: string) => new Opaque(CLIENT, caBundle)),
  ),
  ...REQUESTS.flatMap(([method, request]) => [
    ...lookupFn(`http.${request}: dyn`, FAILURE, (cluster, ...args) => send(cluster, callOf(method, args))),
    ...bothSpellings(`${CLIENT}.${request}: dyn`).map((signature) =>
      hostMethod<LibraryHost>(signature, ({ cluster }, client: Opaque<string>, ...args: Value[]) =>
        lookingUp(FAILURE, () => send(cluster, { ...callOf(method, args), caBundle: client.value })),
      ),
    ),
  ]),
];
