// Stands in for pulumi-resource-openstack where that cannot be downloaded. Like the official plugin, it is
// terraform-provider-openstack behind Pulumi's bridge, but it names only what Flotilla and its tests use.
package main

import (
	"strings"

	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	sdk "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim/sdk-v2"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/terraform-provider-openstack/terraform-provider-openstack/v3/openstack"
)

// The SDK's names, and Terraform's.
var names = [][2]string{
	{"blockstorage.Volume", "blockstorage_volume_v3"},
	{"blockstorage.getAvailabilityZonesV3", "blockstorage_availability_zones_v3"},
	{"compute.Instance", "compute_instance_v2"},
	{"compute.ServerGroup", "compute_servergroup_v2"},
	{"compute.getFlavor", "compute_flavor_v2"},
	{"identity.getAuthScope", "identity_auth_scope_v3"},
	{"images.getImageIds", "images_image_ids_v2"},
	{"loadbalancer.Listener", "lb_listener_v2"},
	{"loadbalancer.LoadBalancer", "lb_loadbalancer_v2"},
	{"loadbalancer.Member", "lb_member_v2"},
	{"loadbalancer.Monitor", "lb_monitor_v2"},
	{"loadbalancer.Pool", "lb_pool_v2"},
	{"networking.FloatingIp", "networking_floatingip_v2"},
	{"networking.FloatingIpAssociate", "networking_floatingip_associate_v2"},
	{"networking.Network", "networking_network_v2"},
	{"networking.Port", "networking_port_v2"},
	{"networking.Router", "networking_router_v2"},
	{"networking.RouterInterface", "networking_router_interface_v2"},
	{"networking.SecGroup", "networking_secgroup_v2"},
	{"networking.SecGroupRule", "networking_secgroup_rule_v2"},
	{"networking.Subnet", "networking_subnet_v2"},
	{"networking.getFloatingIp", "networking_floatingip_v2"},
	{"networking.getNetwork", "networking_network_v2"},
	{"networking.getSubnet", "networking_subnet_v2"},
}

func main() {
	plugin := tfbridge.ProviderInfo{
		Name:        "openstack",
		Version:     "3.15.2",
		P:           sdk.NewProvider(openstack.Provider()),
		Resources:   map[string]*tfbridge.ResourceInfo{},
		DataSources: map[string]*tfbridge.DataSourceInfo{},
	}
	for _, pair := range names {
		module, member, _ := strings.Cut(pair[0], ".")
		token := "openstack:" + module + "/" + strings.ToLower(member[:1]) + member[1:] + ":" + member
		if strings.HasPrefix(member, "get") {
			plugin.DataSources["openstack_"+pair[1]] = &tfbridge.DataSourceInfo{Tok: tokens.ModuleMember(token)}
		} else {
			plugin.Resources["openstack_"+pair[1]] = &tfbridge.ResourceInfo{Tok: tokens.Type(token)}
		}
	}
	// A list, as in the SDK's version 3.
	plugin.Resources["openstack_compute_servergroup_v2"].Fields = map[string]*tfbridge.SchemaInfo{
		"policies": {MaxItemsOne: tfbridge.False()},
	}
	plugin.SetAutonaming(255, "-")
	tfbridge.Main(plugin.Name, plugin.Version, plugin, nil)
}
