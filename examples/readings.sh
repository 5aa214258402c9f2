#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Prints SQL for "sqlite3 log.db" that logs sensor readings in 50,000 transactions. Near the end, a
# second sqlite3 locks the database for a moment, so that one transaction is slow.

insert() {
	yes 'insert into reading select value, random() from generate_series(1, 5);' | head -n "$1"
}

cat <<'EOF'
.timeout 5000
pragma synchronous = off;
pragma journal_mode = memory;
drop table if exists reading;
create table reading (sensor, value);
create index by_sensor on reading (sensor);
EOF
insert 40000
echo ".shell sh -c \"sqlite3 log.db 'begin exclusive' '.shell sleep 0.3' & sleep 0.1\""
insert 10000
