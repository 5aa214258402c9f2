create table part (id integer primary key, name text unique, weight real, kind integer);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 4000 * SCALE)
insert into part select i, printf('part-%08x', i * 7919 % 16777213), i * 0.37, i % 7 from n;
.timer on
