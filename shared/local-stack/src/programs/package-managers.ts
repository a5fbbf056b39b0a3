import { readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { type ProgramName, VERSIONS } from './catalog.ts';
import { findProgram } from './find-program.ts';
import type { Installer, Recipe } from './installer.ts';
import { runTool } from './run-tool.ts';

type Packages = Partial<Record<ProgramName, string>>;

export const CONDA_PACKAGES: Packages = {
  etcd: 'etcd>=3.4',
  'kube-apiserver': `kubernetes-server=${VERSIONS.kubernetes}`,
  'kube-controller-manager': `kubernetes-server=${VERSIONS.kubernetes}`,
  kubectl: `kubernetes-client=${VERSIONS.kubernetes}`,
  helm: `kubernetes-helm=${VERSIONS.helm}`,
  jq: 'jq',
  cosign: `cosign=${VERSIONS.cosign}`,
};

export const GO_PACKAGES: Packages = {
  'nats-server': `github.com/nats-io/nats-server/v2@v${VERSIONS.natsServer}`,
  nats: `github.com/nats-io/natscli/nats@v${VERSIONS.natsCli}`,
  chainsaw: `github.com/kyverno/chainsaw@v${VERSIONS.chainsaw}`,
};

/** For a program that newer releases of Go do not compile. Go fetches the one that is named. */
const GO_TOOLCHAINS: Packages = { chainsaw: 'go1.25.5' };

/** Debian's kubectl is left out: it is too far behind the API server. */
const DEBIAN_PACKAGES: Packages = {
  etcd: 'etcd-server',
  'nats-server': 'nats-server',
  promtool: 'prometheus',
  'docker-registry': 'docker-registry',
};

export function condaInstaller(toolName: 'micromamba' | 'mamba' | 'conda'): Installer {
  return async (wanted, env) => {
    const tool = await findProgram(toolName, [env.PATH]);
    const offers = offered(CONDA_PACKAGES, wanted);
    if (!tool || offers.length === 0) return [];
    const specs = new Set(offers.map(({ spec }) => spec));
    const install: Recipe['install'] = async (job) => {
      const prefix = path.join(job.cwd, 'env');
      const channel = ['--override-channels', '--channel', 'conda-forge'];
      await runTool(tool, ['create', '--yes', '--prefix', prefix, ...channel, ...specs], job);
      return [path.join(prefix, 'bin')];
    };
    return [{ programs: offers.map(({ name }) => name), means: `with ${toolName}, from conda-forge`, install }];
  };
}

export const goInstaller: Installer = async (wanted, env) => {
  const go = await findProgram('go', [env.PATH]);
  if (!go) return [];
  return offered(GO_PACKAGES, wanted).map(({ name, spec }) => ({
    programs: [name],
    means: 'with go install',
    async install(job) {
      const env = { ...job.env, GOBIN: job.cwd, GOTOOLCHAIN: GO_TOOLCHAINS[name] ?? job.env.GOTOOLCHAIN };
      await runTool(go, ['install', spec], { ...job, env });
      return [job.cwd];
    },
  }));
};

/** Unpacks a package without installing it, which needs no root. */
export const debianInstaller: Installer = async (wanted, env) => {
  const [aptGet, dpkgDeb] = await Promise.all(['apt-get', 'dpkg-deb'].map((tool) => findProgram(tool, [env.PATH])));
  if (!aptGet || !dpkgDeb) return [];
  return offered(DEBIAN_PACKAGES, wanted).map(({ name, spec }) => ({
    programs: [name],
    means: 'with apt-get download',
    async install(job) {
      await runTool(aptGet, ['download', spec], job);
      for (const archive of await readdir(job.cwd)) {
        await runTool(dpkgDeb, ['--extract', archive, 'root'], job);
        await rm(path.join(job.cwd, archive));
      }
      return ['root/usr/bin', 'root/usr/sbin'].map((folder) => path.join(job.cwd, folder));
    },
  }));
};

function offered(packages: Packages, wanted: ProgramName[]): { name: ProgramName; spec: string }[] {
  return wanted.flatMap((name) => (packages[name] ? [{ name, spec: packages[name] }] : []));
}
