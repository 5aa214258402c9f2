// SPDX-License-Identifier: GPL-2.0
/* Stands in for the module of some other release: it answers the version query with 99. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

/* Written out, because every release must keep this number. */
#define IOC_VERSION _IOR(0xb8, 0x80, u32)

static long other_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	return cmd == IOC_VERSION ? put_user(99, (u32 __user *)arg) : -ENOTTY;
}

static const struct file_operations other_fops = {
	.owner		= THIS_MODULE,
	.unlocked_ioctl	= other_ioctl,
};

static struct miscdevice other_device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "sledtrace",
	.fops	= &other_fops,
};
module_misc_device(other_device);

MODULE_DESCRIPTION("A sledtrace device of another ABI version, for tests");
MODULE_LICENSE("GPL");
