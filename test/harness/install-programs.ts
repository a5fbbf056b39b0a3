import { ensurePrograms } from '@reeve/local-stack';

/** Installs the real programs before any test starts, so that no test's deadline has to allow for that. */
export default async function setup() {
  await ensurePrograms(
    [
      'etcd',
      'kube-apiserver',
      'kube-controller-manager',
      'kubectl',
      'nats-server',
      'helm',
      'nats',
      'promtool',
      'cosign',
      'docker-registry',
    ],
    {
      env: process.env,
      onProgress: (line) => console.log(line),
    },
  );
}
