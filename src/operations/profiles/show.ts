import fs from 'node:fs';
import { isAdapterName, listAdapters } from '../../adapters/names.js';
import { builtFile } from '../../base/build-info.js';
import { TenureError } from '../../base/errors.js';
import { PROFILES_FOLDER } from '../../spec/profile/profile.js';
import { operand, required } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

export interface ShownProfile {
  status: 'ok';
  name: string;
  /** In KDL. */
  text: string;
}

export default defineOperation({
  summary: 'Print the profile that ships for a coding agent, to start your own from',
  effect: 'reads',
  onCluster: 'local-only',
  input: { name: required(operand('<name>', `The program: ${listAdapters('or')}`)) },

  run({ name }): ShownProfile {
    if (!isAdapterName(name))
      throw new TenureError(
        'not-found',
        `No profile ships for ${name}; there are ${listAdapters('and')}. Your own lie in ${PROFILES_FOLDER}/ of the catalog.`,
      );
    return {
      status: 'ok',
      name,
      text: fs.readFileSync(builtFile(`../${PROFILES_FOLDER}/${name}.kdl`), 'utf8'),
    };
  },
});
