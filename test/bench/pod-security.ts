import path from 'node:path';
import type { KubeObject } from '@reeve/api';
import { readManifests } from '@reeve/offline';

/** The baseline and restricted policies in one of the corpus's folders. */
export function podSecurityManifests(corpus: string, folder: string): ReturnType<typeof readManifests> {
  return readManifests(
    ['baseline', 'restricted'].map((level) => path.join(corpus, 'policies', folder, level)),
    console.warn,
  );
}

/** A Pod of two containers, which meets the restricted profile unless it is privileged. */
export function pod(namespace: string, name: string, privileged: boolean): KubeObject {
  const securityContext = { privileged, allowPrivilegeEscalation: privileged, capabilities: { drop: ['ALL'] } };
  const container = (name: string) => ({
    name,
    image: `registry.example/${name}:1.4`,
    ports: [{ containerPort: 8080 }],
    securityContext,
  });
  const spec = {
    securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [container('web'), container('proxy')],
    volumes: [{ name: 'scratch', emptyDir: {} }],
  };
  return { apiVersion: 'v1', kind: 'Pod', metadata: { namespace, name }, spec };
}
