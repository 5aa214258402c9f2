select count(*), sum(total), max(label) from (
	select a.kind, upper(b.name) as label, sum(round(sqrt(a.weight) * 3.5, 2)) as total
	from part a join part b on b.name = printf('part-%08x', (a.id / 2 + 1) * 7919 % 16777213)
	where a.name not like '%ff%' group by 1, 2 order by 3 desc);
