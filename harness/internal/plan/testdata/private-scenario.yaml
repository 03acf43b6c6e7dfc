apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: private}
description: Passwords in the scenario's own text, written in the ways that programs take them.
duration: 1m
cluster:
  nodes: [{name: w}]
  objects:
    - {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {p: 'CANARYq"uo\te'}}
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: c}
      data:
        odbc: Server=db;Uid=a;Pwd=CANARYodbc;
        driver: app:CANARYdriver@tcp(db:3306)/x
        at: postgres://u:p@CANARYat@db/x
        slash: amqp://u:a/CANARYslash@db
        query: "url: https://db/?key=1&token=CANARYquery"
        redis.conf: "port 6379\nrequirepass CANARYredis\n"
        app.yaml: "password: 'two CANARYwords'\nimage: api:v1.2.3@sha256:0123"
        header: "Authorization: Bearer CANARYbearer"
        env: "SECRET_KEY=CANARYkey\nAWS_SECRET_ACCESS_KEY=CANARYaws"
    - apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        containers:
          - name: m
            image: x
            command: [sh, -c, run --password CANARYscript --log-level debug]
            args: [--requirepass, CANARYflag]
            env: [{name: DB_PASS, value: CANARYpass}, {name: MYSQL_PWD, value: CANARYpwd}, {name: LICENSE_KEY, value: CANARYlicence}]
            workingDir: app:CANARYword@db/x
expect:
  - atEnd: {kind: Secret, name: s, cel: 'string(base64.decode(object.data.p)) == "CANARYq\"uo\\te"'}
  - atEnd: {kind: Pod, name: p, cel: 'size(object.spec.containers[0].env[0].value) != 10'}
