import { plural } from '../../../base/text.js';
import operation from '../../../operations/doctor/doctor.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print({ host, findings, supervisorPid, containment }) {
    const limit =
      containment === 'tag' ? ', so what sudo or su leave in the background is named, but not stopped' : '';
    say({ text: `containment: ${containment}${limit}`, colour: 'dim' });
    for (const { severity, code, agent, message, fix } of findings) {
      say(
        { text: severity, colour: severity === 'fault' ? 'red' : 'yellow' },
        ` [${code}] `,
        agent === null ? message : `${agent}: ${message}`,
      );
      say({ text: '  fix: ', colour: 'dim' }, fix);
    }
    const faults = findings.filter(({ severity }) => severity === 'fault').length;
    const supervised = supervisorPid === null ? '' : `, supervised by pid ${supervisorPid}`;
    say(`${host}: ${plural(faults, 'fault')}, ${plural(findings.length - faults, 'warning')}${supervised}`);
  },
});
