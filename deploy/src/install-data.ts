import { defaultResourceFilters } from '@reeve/configuration';
import {
  advisoryRbac,
  advisoryRegistration,
  installJobs,
  installNames,
  NATS_USERS,
  natsPermissions,
  rbacObjects,
  webhookOwner,
  type InstallNames,
} from '@reeve/install';
import type { Json, JsonObject } from '@reeve/json';
import { SERVICES } from './services.ts';

/** The chart's `reeve.install` template replaces the placeholders. */
const INSTALL = { installName: '__INSTALL__', namespace: '__NAMESPACE__' };
const ALONE = {
  serviceName: '__SERVICE_NAME__',
  configMapName: '__CONFIG_MAP_NAME__',
  backgroundServiceAccount: '__BACKGROUND_SERVICE_ACCOUNT__',
  webhookPrefix: '__WEBHOOK_PREFIX__',
};

function settableNames(): JsonObject {
  const { service, configMap, serviceAccounts, install } = installNames(INSTALL);
  return {
    serviceName: { placeholder: ALONE.serviceName, default: service },
    configMapName: { placeholder: ALONE.configMapName, default: configMap },
    backgroundServiceAccount: { placeholder: ALONE.backgroundServiceAccount, default: serviceAccounts.background },
    webhookPrefix: { placeholder: ALONE.webhookPrefix, default: install },
  };
}

function natsData(names: InstallNames): JsonObject {
  const byUser = (valueOf: (user: (typeof NATS_USERS)[number]) => Json): JsonObject =>
    Object.fromEntries(NATS_USERS.map((user) => [user, valueOf(user)]));
  return {
    ...names.nats,
    secrets: byUser(names.natsSecret),
    permissions: byUser((user) => ({ ...natsPermissions[user] })),
  };
}

/** All that the chart must say just as the program does: names, RBAC and NATS's users. */
export function installData(): JsonObject {
  const names = installNames({ ...INSTALL, ...ALONE });
  const { setup, unregister } = installJobs(names);
  return {
    settable: settableNames(),
    services: Object.fromEntries(
      Object.entries(SERVICES).map(([name, { controller, settings }]) => [
        name,
        { controller, settings: Object.keys(settings) },
      ]),
    ),
    serviceAccounts: { ...names.serviceAccounts, console: names.console.serviceAccount },
    webhookService: names.service,
    webhookOwner: webhookOwner(names),
    advisory: {
      service: names.advisory.service,
      serviceAccount: names.advisory.serviceAccount,
      rbac: advisoryRbac(names),
      registration: advisoryRegistration(names),
    },
    configMap: { name: names.configMap, resourceFilters: defaultResourceFilters(names) },
    endpoints: names.endpoints,
    nats: natsData(names),
    rbac: rbacObjects(names),
    jobs: { setup: { ...setup }, unregister: { ...unregister } },
  };
}
