import { ENCODING_LIBRARY } from './encodings.ts';
import { GLOBAL_CONTEXT_LIBRARY } from './global-context.ts';
import type { Library } from './host.ts';
import { HTTP_LIBRARY } from './http.ts';
import { IMAGE_LIBRARY } from './image.ts';
import { RANDOM_LIBRARY } from './random.ts';
import { CLUSTER_RESOURCE_LIBRARY, NAMESPACED_RESOURCE_LIBRARY } from './resource.ts';
import { TIME_LIBRARY } from './time.ts';
import { TRANSFORM_LIBRARY } from './transforms.ts';

/** Kyverno's functions. A namespaced policy has a `resource` library of its own. */
export function kyvernoLibraries(scope: 'cluster' | 'namespaced'): Library {
  return [
    ...(scope === 'cluster' ? CLUSTER_RESOURCE_LIBRARY : NAMESPACED_RESOURCE_LIBRARY),
    ...HTTP_LIBRARY,
    ...GLOBAL_CONTEXT_LIBRARY,
    ...IMAGE_LIBRARY,
    ...ENCODING_LIBRARY,
    ...TIME_LIBRARY,
    ...RANDOM_LIBRARY,
    ...TRANSFORM_LIBRARY,
  ];
}
