import { basename, dirname } from 'node:path';
import { listGenerations } from '../../../supervisor/plugins/generations.js';
import { listPlugins, pluginFolder } from '../../../supervisor/plugins/layout.js';
import { blockersOfGeneration, removeGeneration, specBlockers } from '../../../supervisor/plugins/remove.js';
import type { Owner } from '../owner.js';

export const pluginGenerations: Owner = {
  growth:
    'each plugin install adds a generation; "tenure up" sweeps old ones, once "tenure restart" has moved tasks off them',

  list: (survey) =>
    listPlugins(survey.site.catalog).flatMap((name) =>
      survey.orError(() => listGenerations(survey.site.catalog, name).map(({ path }) => path)),
    ),

  async judge(survey, path) {
    const { catalog } = survey.site;
    const name = basename(dirname(path));
    if (dirname(path) !== pluginFolder(catalog, name) || !listPlugins(catalog).includes(name))
      return undefined;
    const generation = listGenerations(catalog, name).find((listed) => listed.path === path);
    if (!generation) return undefined;
    const { label, source } = generation.noted;
    return {
      summary: `superseded and unleased generation of ${name}${label === null ? '' : ` ${label}`}`,
      blockers: [
        ...blockersOfGeneration(generation, await survey.leases(), survey.options.graceMs),
        ...specBlockers(generation, survey.declarations),
      ],
      recovery: `install that version of ${name} again${source === null ? '' : `; it came from ${source}`}`,
      isWanted: generation.supersededAtMs === null,
      remove: () => removeGeneration(survey.reader, name, generation.id, survey.options),
    };
  },
};
