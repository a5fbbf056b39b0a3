import type { Json } from '@reeve/json';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import type { Evaluator, Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import type { HttpAnswer } from '../lookups.ts';
import { compileText, compileValue } from '../variables/template.ts';
import { compileOptional, compileShaping, type Source } from './sources.ts';
import { compileServiceUrl, compileUrlPath } from './url-path.ts';

type Spec = Source<'apiCall'>;
type Fetched = { data: Json } | { problem: string };

interface Endpoint {
  addressOf: Evaluator<string>;
  fetch: (frame: Frame, address: string, body: Json | undefined) => Fetched;
}

/** Neither the body nor the parser's complaint is quoted, since either may hold a secret. */
function readAnswer(answer: HttpAnswer): Fetched {
  if ('problem' in answer) return answer;
  if (answer.status < 200 || answer.status > 299) return { problem: `HTTP ${answer.status}` };
  try {
    return { data: JSON.parse(answer.body) as Json };
  } catch {
    return { problem: 'the answer is not JSON' };
  }
}

function compileService(service: NonNullable<Spec['service']>, method: Spec['method'], site: Site): Endpoint {
  const caBundleOf = compileText(service.caBundle ?? '', site.at('caBundle')).render;
  const fields = (service.headers ?? []).map(({ key, value }, i) =>
    [key, value].map((text) => compileText(text, site.at('headers', i)).render),
  );
  return {
    addressOf: compileServiceUrl(service.url, site.at('url')),
    fetch(frame, url, body) {
      const pairs = fields.map((field) => field.map((textOf) => textOf(frame)) as [string, string]);
      const headers = Object.fromEntries(pairs);
      return readAnswer(
        frame.cluster.http({ method, url, headers, body, caBundle: caBundleOf(frame) || undefined, identify: true }),
      );
    },
  };
}

function compileApiServer({ urlPath = '', method, default: fallback = null }: Spec, site: Site): Endpoint {
  return {
    addressOf: compileUrlPath(urlPath, site.at('urlPath')),
    fetch(frame, path, body) {
      // A missing permission is no evidence on which to change or delete an existing object.
      const optional = fallback !== null && !frame.inBackground;
      const data = frame.cluster.call({ method, path, body, ...(optional && { optional }) });
      return data === undefined ? { problem: `${urlPath} not found` } : { data };
    },
  };
}

/** Gives `undefined` for a call that the presets leave out. */
export function compileApiCall(entry: string, spec: Spec, site: Site): Evaluator<Json | undefined> {
  const { method, service, data = [] } = spec;
  if (!spec.urlPath && !service?.url) site.refuse('a urlPath or a service is required for apiCall context entry');
  if (spec.urlPath && service) site.refuse('a URLPath cannot be used for service API calls');
  const { addressOf, fetch } = service
    ? compileService(service, method, site.at('service'))
    : compileApiServer(spec, site);
  const fields = Object.fromEntries(data.map(({ key, value }) => [key, value]));
  const bodyOf = method === 'POST' ? compileValue(fields, site.at('data')).render : undefined;
  const shape = compileShaping(spec.jmesPath, site);
  const fallback = compileOptional(spec.default, site.at('default'));
  return (frame) => {
    const address = addressOf(frame);
    if (frame.input.presets?.answers?.(method, address) === false) return undefined;
    const fetched = fetch(frame, address, bodyOf?.(frame));
    if ('data' in fetched) return shape(frame, fetched.data);
    if (fallback) return fallback(frame);
    throw new EvaluationError(`failed to fetch data for APICall ${entry}: ${fetched.problem}`);
  };
}
