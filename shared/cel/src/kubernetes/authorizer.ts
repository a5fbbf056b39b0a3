import { charge } from '../cost.ts';
import { CelError } from '../errors.ts';
import { method, type Overload } from '../overload.ts';
import { Opaque } from '../values/host-values.ts';
import type { Value } from '../values/value.ts';
import { NAME_FORMATS } from './names.ts';

export interface ResourceAttributes {
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly fieldSelector?: string;
  readonly labelSelector?: string;
}

/** A question in the shape of a SubjectAccessReview. Without a service account it is about the requesting user. */
export type AccessCheck = {
  readonly verb: string;
  readonly serviceAccount?: { readonly namespace: string; readonly name: string };
} & ({ readonly path: string } | ResourceAttributes);

export interface AccessDecision {
  readonly allowed: boolean;
  readonly reason?: string;
  readonly error?: string;
}

type Authorize = (check: AccessCheck) => AccessDecision;

/** A check that is being put together. The static types ensure that it is whole by the time it is made. */
type Draft = Opaque<{ readonly authorize: Authorize; readonly attributes: object }>;

const AUTHORIZER = 'kubernetes.authorization.Authorizer';
const PATH_CHECK = 'kubernetes.authorization.PathCheck';
const GROUP_CHECK = 'kubernetes.authorization.GroupCheck';
const RESOURCE_CHECK = 'kubernetes.authorization.ResourceCheck';
const DECISION = 'kubernetes.authorization.Decision';
/** As in Kubernetes, an expression can afford two. */
const COST_OF_A_CHECK = 350_000;

export const AUTHORIZER_FUNCTIONS: readonly Overload[] = [
  step(AUTHORIZER, 'group', GROUP_CHECK),
  step(AUTHORIZER, 'path', PATH_CHECK, 'path must not be empty'),
  step(GROUP_CHECK, 'resource', RESOURCE_CHECK, 'resource must not be empty'),
  ...['subresource', 'namespace', 'name', 'fieldSelector', 'labelSelector'].map((attribute) =>
    step(RESOURCE_CHECK, attribute, RESOURCE_CHECK),
  ),
  method(
    `${AUTHORIZER}.serviceAccount(string, string): ${AUTHORIZER}`,
    (draft: Draft, namespace: string, name: string) => {
      if (NAME_FORMATS.dns1123Subdomain(name).length > 0) throw new CelError('Invalid service account name');
      if (NAME_FORMATS.dns1123Label(namespace).length > 0) throw new CelError('Invalid service account namespace');
      return extended(draft, AUTHORIZER, { serviceAccount: { namespace, name } });
    },
  ),
  ...[PATH_CHECK, RESOURCE_CHECK].map((type) =>
    method(`${type}.check(string): ${DECISION}`, ({ value: { authorize, attributes } }: Draft, verb: string) => {
      if (type === PATH_CHECK && verb.trim() === '') throw new CelError('must specify a verb');
      charge(COST_OF_A_CHECK);
      return new Opaque(DECISION, authorize({ ...attributes, verb } as AccessCheck));
    }),
  ),
  method(`${DECISION}.allowed(): bool`, ({ value }: Opaque<AccessDecision>) => value.allowed),
  method(`${DECISION}.reason(): string`, ({ value }: Opaque<AccessDecision>) => value.reason ?? ''),
  method(`${DECISION}.errored(): bool`, ({ value }: Opaque<AccessDecision>) => Boolean(value.error)),
  method(`${DECISION}.error(): string`, ({ value }: Opaque<AccessDecision>) => value.error ?? ''),
];

/** The value of `authorizer`. Whatever `authorize` throws, but for a `CelError`, passes through the evaluation. */
export function createAuthorizer(authorize: Authorize): Draft {
  return new Opaque(AUTHORIZER, { authorize, attributes: {} });
}

/** The value of `authorizer.requestResource`. */
export function requestResourceCheck(authorizer: Draft, resource: ResourceAttributes): Value {
  return extended(authorizer, RESOURCE_CHECK, resource);
}

function step(from: string, attribute: string, to: string, ifBlank?: string): Overload {
  return method(`${from}.${attribute}(string): ${to}`, (draft: Draft, text: string) => {
    if (ifBlank !== undefined && text.trim() === '') throw new CelError(ifBlank);
    return extended(draft, to, { [attribute]: text });
  });
}

function extended({ value }: Draft, type: string, added: object): Draft {
  return new Opaque(type, { authorize: value.authorize, attributes: { ...value.attributes, ...added } });
}
