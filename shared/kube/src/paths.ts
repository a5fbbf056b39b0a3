import { formatSelector, type LabelSelector } from '@reeve/api';
import type { ApiResource } from './discovery.ts';

/** Names come from users' objects. One that the API server would read as more than a name is refused. */
function segment(name: string): string {
  if (name === '' || name === '.' || name === '..' || /[/%]/.test(name)) {
    throw new Error(`${JSON.stringify(name)} cannot be the name of a Kubernetes object`);
  }
  return encodeURIComponent(name);
}

/** Without a namespace, the path covers every namespace. */
export function collectionPath(resource: ApiResource, namespace?: string): string {
  const scope = resource.namespaced && namespace ? `/namespaces/${segment(namespace)}` : '';
  return `${resource.group ? '/apis' : '/api'}/${resource.apiVersion}${scope}/${resource.plural}`;
}

export function objectPath(
  resource: ApiResource,
  ref: { namespace?: string; name: string },
  subresource?: string,
): string {
  if (resource.namespaced && !ref.namespace) throw new Error(`${resource.kind} ${ref.name} needs a namespace`);
  return `${collectionPath(resource, ref.namespace)}/${segment(ref.name)}${subresource ? `/${segment(subresource)}` : ''}`;
}

export interface Selection {
  selector?: LabelSelector;
  /** Only the object of this name. RBAC then accepts a rule that is confined to it. */
  name?: string;
  /** A field selector, for a query that has no `name`. */
  fields?: string;
}

export function queryOf({ selector, name, fields }: Selection, more: Record<string, string | undefined>): string {
  const parameters = {
    labelSelector: selector && formatSelector(selector),
    fieldSelector: name ? `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}` : fields,
    ...more,
  };
  const present = Object.entries(parameters).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `?${new URLSearchParams(present).toString()}`;
}
