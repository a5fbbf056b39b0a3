// Part of the mapping: the ServiceAccount's mount path is fixed in Kubernetes' client, so it is rewritten as it is read.
import fs from 'node:fs';

const MOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const root = new URL(import.meta.url).searchParams.get('root');

for (const name of ['existsSync', 'readFileSync', 'accessSync', 'statSync']) {
  const original = fs[name];
  fs[name] = (file, ...rest) => original(String(file).startsWith(MOUNT) ? root + file : file, ...rest);
}
